// Scales the measured figures up to a million players.
import { HERTZ, SEATS } from "../lab/relay-load.ts";
import { fixed } from "../lab/report.ts";

const PLAYERS = 1_000_000;
const STAY_SECONDS = 600;
const CORE_LOAD = 0.5;
/** A WebSocket header, and those of TCP with timestamps and IPv4. */
const HEADER_BYTES = 4 + 32 + 20;
/** As in crates/server/src/cluster/store.rs. */
const RENEWAL_SECONDS = 1.5;
/** The relay load forwards all but each room's first player, and the estimate forwards all. */
const FORWARDED_SHARE = (SEATS - 1) / SEATS;

/** The figures that the estimate rests on. */
export interface Basis {
  /** CPU seconds for a million deliveries. */
  cpu: { owner: number; forwarder: number };
  /** KiB for an idle player. */
  memory: { owner: number; forwarder: number };
  /** What one player gets in a second. */
  sent: { bytes: number; messages: number };
  redis: { joinMicros: number; leaveMicros: number; renewalMicros: number; roomBytes: number };
}

/** A table of each need, its arithmetic and the result. */
export function estimate({ cpu, memory, sent, redis }: Basis): Record<string, string>[] {
  const [rooms, joins, millions] = [PLAYERS / SEATS, PLAYERS / STAY_SECONDS, (PLAYERS * HERTZ * (SEATS - 1)) / 1e6];
  const cores = (millions * (cpu.owner + cpu.forwarder / FORWARDED_SHARE)) / CORE_LOAD;
  const gigabits = (PLAYERS * (sent.bytes + sent.messages * HEADER_BYTES) * 8) / 1e9;
  const [churn, renewals] = [
    joins * (redis.joinMicros + redis.leaveMicros),
    (rooms / RENEWAL_SECONDS) * redis.renewalMicros,
  ];
  const rough = (value: number) => fixed(Number(value.toPrecision(2)));
  const redisCores = (micros: number) => `${fixed(micros / 1e6, 2)} of a core`;
  const row = (need: string, arithmetic: string, result: string) => ({ need, arithmetic, estimate: result });
  return [
    row("deliveries", `${fixed(PLAYERS)} × ${HERTZ} Hz × ${SEATS - 1}`, `${fixed(millions)} million a second`),
    row(
      "nodes' cores",
      `${fixed(millions)} × (${fixed(cpu.owner, 2)} + ${fixed(cpu.forwarder, 2)} ÷ ${FORWARDED_SHARE}) s ÷ ${CORE_LOAD}`,
      rough(cores),
    ),
    row(
      "nodes' memory",
      `${fixed(PLAYERS)} × (${fixed(memory.owner, 1)} + ${fixed(memory.forwarder, 1)}) KiB`,
      `${fixed((PLAYERS * (memory.owner + memory.forwarder)) / 2 ** 20)} GiB`,
    ),
    row(
      "to players, and again between nodes",
      `${fixed(PLAYERS)} × (${fixed(sent.bytes)} + ${fixed(sent.messages)} messages × ${HEADER_BYTES}) bytes a second`,
      `${fixed(gigabits)} Gbit/s`,
    ),
    row(
      "Redis: joins and leaves",
      `${fixed(PLAYERS)} ÷ ${STAY_SECONDS} s × (${fixed(redis.joinMicros)} + ${fixed(redis.leaveMicros)}) µs`,
      redisCores(churn),
    ),
    row(
      "Redis: renewals",
      `${fixed(rooms)} rooms ÷ ${RENEWAL_SECONDS} s × ${fixed(redis.renewalMicros, 1)} µs`,
      redisCores(renewals),
    ),
    row(
      "players for one Redis at half load",
      `${fixed(PLAYERS)} × ${CORE_LOAD} ÷ ${fixed((churn + renewals) / 1e6, 2)}`,
      rough((PLAYERS * CORE_LOAD * 1e6) / (churn + renewals)),
    ),
    row(
      "Redis: memory",
      `${fixed(rooms)} rooms × ${fixed(redis.roomBytes)} bytes`,
      `${fixed((rooms * redis.roomBytes) / 2 ** 20)} MiB`,
    ),
  ];
}
