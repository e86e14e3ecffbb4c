const MAX_QUEUED_BYTES = 32 * 1024 * 1024;
/** What a message counts for besides its bytes, so that empty ones fill a lane too. */
const OVERHEAD = 64;
/** A longer wait is taken in parts, since `setTimeout` overflows. */
const MAX_WAIT = 60_000;

/**
 * What one direction of the network is like now.
 * @internal
 */
export interface Path {
  stalled(): boolean;
  bytesPerMilli(): number;
  /** Draws one message's time in flight. */
  delay(): number;
}

interface Parcel {
  readonly size: number;
  readonly deliver: () => void;
  /** The bytes that are still to be transmitted. */
  left: number;
  arrivesAt: number;
  next?: Parcel;
}

/**
 * One direction of one socket. A message waits for bandwidth, flies, and arrives after all that were before it.
 * @internal
 */
export class Lane {
  readonly #path: Path;
  /** One list, oldest first: the parcels before `#waiting` are in flight. */
  #first: Parcel | undefined;
  #waiting: Parcel | undefined;
  #last: Parcel | undefined;
  #transmittedUntil = 0;
  #buffered = 0;
  #charged = 0;
  #isRushed = false;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(path: Path) {
    this.#path = path;
  }

  /** The bytes of the messages that wait for bandwidth, or for a stall to end. */
  get buffered(): number {
    this.transmit();
    return this.#buffered;
  }

  /** False if the lane is full. */
  push(size: number, deliver: () => void): boolean {
    if (this.#charged + size + OVERHEAD > MAX_QUEUED_BYTES) return false;
    this.transmit();
    const parcel = { size, deliver, left: size, arrivesAt: Infinity };
    if (this.#last) this.#last.next = parcel;
    this.#last = parcel;
    this.#first ??= parcel;
    this.#waiting ??= parcel;
    this.#buffered += size;
    this.#charged += size + OVERHEAD;
    // Traffic keeps the lane moving in a hidden tab, whose timers are slow.
    this.#run();
    return true;
  }

  /** Spends the bandwidth up to now. Call it before the path changes, and `schedule` after. */
  transmit(): void {
    const now = performance.now();
    const rate = this.#isRushed ? Infinity : this.#path.bytesPerMilli();
    let time = this.#transmittedUntil;
    this.#transmittedUntil = now;
    if (this.#path.stalled()) return;
    for (let parcel; (parcel = this.#waiting); this.#waiting = parcel.next) {
      time += parcel.left / rate;
      if (time > now) {
        parcel.left = (time - now) * rate;
        return;
      }
      parcel.arrivesAt = time + this.#path.delay();
      this.#buffered -= parcel.size;
    }
  }

  /** Sets the timer for the oldest message's next step. */
  schedule(): void {
    clearTimeout(this.#timer);
    const first = this.#first;
    if (!first || this.#path.stalled()) return;
    const wait =
      first === this.#waiting ? first.left / this.#path.bytesPerMilli() : first.arrivesAt - performance.now();
    this.#timer = setTimeout(() => this.#run(), Math.min(Math.ceil(Math.max(wait, 0)), MAX_WAIT));
  }

  /** While it is rushed, only a stall holds a message back, and those on their way arrive at once. */
  rush(isRushed: boolean): void {
    this.#isRushed = isRushed;
    this.#run();
  }

  /** Loses every message. */
  clear(): void {
    clearTimeout(this.#timer);
    this.#first = this.#waiting = this.#last = undefined;
    this.#buffered = this.#charged = 0;
  }

  #run(): void {
    this.transmit();
    const now = this.#isRushed ? Infinity : performance.now();
    try {
      // A delivery runs the game, which may stall or cut.
      for (let parcel; (parcel = this.#first) && parcel.arrivesAt <= now && !this.#path.stalled();) {
        this.#first = parcel.next;
        if (!this.#first) this.#last = undefined;
        this.#charged -= parcel.size + OVERHEAD;
        parcel.deliver();
      }
    } finally {
      this.schedule();
    }
  }
}
