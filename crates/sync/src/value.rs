use std::sync::Arc;

/// A part of the state. It is never changed, so a world and its viewers share what they have in common.
#[derive(Clone, Debug)]
pub(crate) enum Value {
    /// An integer, or a float's bits.
    Number(i64),
    Bytes(Arc<[u8]>),
    /// A record's fields, an array's elements, or a map's keys and values in turn.
    List(Arc<[Value]>),
}

/// A value is made by its schema, and read by the same, so these never meet another variant.
impl Value {
    pub(crate) fn number(&self) -> i64 {
        if let Self::Number(number) = self { *number } else { 0 }
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        if let Self::Bytes(bytes) = self { bytes } else { &[] }
    }

    pub(crate) fn list(&self) -> &[Value] {
        if let Self::List(list) = self { list } else { &[] }
    }
}

impl Value {
    /// Takes its numbers and bytes from `left`, and tells whether that is too little.
    pub(crate) fn exhausts(&self, left: &mut usize) -> bool {
        *left = left.saturating_sub(1 + self.bytes().len());
        *left == 0 || self.list().iter().any(|child| child.exhausts(left))
    }
}

/// By hand, since `Arc` compares the contents of slices even if they are the same one.
impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => a == b,
            (Self::Bytes(a), Self::Bytes(b)) => Arc::ptr_eq(a, b) || a == b,
            (Self::List(a), Self::List(b)) => Arc::ptr_eq(a, b) || a == b,
            _ => false,
        }
    }
}
