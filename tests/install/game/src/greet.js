/** Sends a greeting through a relay room, and gives the other player's answer. */
export async function greet(client, text) {
  client.on("warning", () => {});
  try {
    await client.connect();
    const answer = await client.request(1, (w) => w.writeUTF(text), { reply: 2 });
    answer.readUnsignedInt();
    return answer.readUTF();
  } finally {
    client.destroy();
  }
}
