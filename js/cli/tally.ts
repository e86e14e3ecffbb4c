import type { Client } from "../client/client.ts";

/** What a crowd of bots has met with. */
export class Tally {
  readonly joins: number[] = [];
  readonly pings: number[] = [];
  readonly requests: number[] = [];
  readonly outages: { start: number; end?: number }[] = [];
  readonly clients: Client[] = [];
  /** By their codes, each with the first message. */
  readonly errors = new Map<string, { count: number; message: string }>();
  refusals = 0;

  get errorCount(): number {
    return [...this.errors.values()].reduce((sum, { count }) => sum + count, 0);
  }

  addError(thrown: unknown): void {
    const { code, name, message = thrown } = Object(thrown) as Partial<NodeJS.ErrnoException>;
    const key = code ?? name ?? "thrown";
    const entry = this.errors.get(key) ?? { count: 0, message: String(message) };
    entry.count++;
    this.errors.set(key, entry);
  }

  progress(): string {
    const playing = this.clients.filter(({ state }) => state === "open").length;
    const ping = this.pings.length > 0 ? `, ping ${millis(this.pings.slice(-500), 50)} ms` : "";
    return `${playing} playing, ${this.errorCount} errors${ping}`;
  }

  report(players: number, seconds: number): string[] {
    const traffic = (way: "received" | "sent"): string => {
      const bytes = this.clients.reduce((sum, { stats }) => sum + stats[way].bytes, 0);
      const each = bytes / Math.max(this.clients.length, 1) / seconds;
      return `${bytes.toLocaleString("en")} bytes, ${Math.round(each).toLocaleString("en")} a second for each player`;
    };
    const outages = this.outages.map(({ start, end = performance.now() }) => end - start);
    const rows: [string, string][] = [
      ["joins", `${this.joins.length} of ${players}${spread(this.joins)}`],
      ["errors", `${this.errorCount}`],
      ...[...this.errors].map(([code, { count, message }]): [string, string] => ["", `${count} × ${code}: ${message}`]),
      ["outages", `${outages.length}${spread(outages)}`],
      ["pings", `${this.pings.length}${spread(this.pings)}`],
      ["requests", `${this.requests.length}, of which the game refused ${this.refusals}${spread(this.requests)}`],
      ["received", traffic("received")],
      ["sent", traffic("sent")],
    ];
    return rows.map(([label, text]) => label.padEnd(12) + text);
  }
}

function spread(times: number[]): string {
  if (times.length === 0) return "";
  const at = (share: number): string => millis(times, share);
  return `; p50 ${at(50)}, p95 ${at(95)}, p99 ${at(99)}, max ${at(100)} ms`;
}

function millis(times: number[], percentile: number): string {
  return Number(Float64Array.from(times).sort()[Math.ceil((times.length * percentile) / 100) - 1]).toFixed(1);
}
