// The browser's end of a lab. The first message names a task to set up; each later one runs it.

/** Sets up some work in the browser, and returns the function that does it once. Both ends travel as JSON. */
export type Task<Result> = (argument: never) => Run<Result> | Promise<Run<Result>>;
type Run<Result> = () => Result | Promise<Result>;

/** A worker's answer to each message. */
export type Reply = { result: unknown } | { error: string };

/** Takes orders from the lab for as long as the worker lives. */
export function serveTasks(tasks: Record<string, Task<unknown>>): void {
  let run: Run<unknown> | undefined;

  async function obey(order: string): Promise<unknown> {
    if (run) return run();
    const { name, argument } = JSON.parse(order) as { name: string; argument: never };
    const task = tasks[name];
    if (!task) throw new Error(`the scenario does not export ${name}`);
    run = await task(argument);
    return null;
  }

  const control = new WebSocket("/control");
  const reply = (message: Reply) => control.send(JSON.stringify(message));
  const fail = (error: unknown) =>
    reply({ error: (error instanceof Error ? error.stack : undefined) ?? String(error) });
  control.onmessage = ({ data }: MessageEvent<string>) => obey(data).then((result) => reply({ result }), fail);
}
