// Reads a stream of Server-Sent Events for ever. It uses fetch, because
// EventSource can neither send headers nor say why it was refused.

/**
 * @typedef {object} Message
 * @property {string} topic "hello" on each connection; "down" and "refused" come from this module
 * @property {string} [key]
 * @property {unknown} [data]
 * @property {number} [at] when it was sent, in the server's microseconds
 */

/** Longer than two of the server's heartbeats. */
const silence = 35_000;

/**
 * @param {string} url
 * @param {(message: Message) => void} deliver
 * @param {Record<string, string>} [headers]
 * @returns {() => void} reconnects at once
 */
export function follow(url, deliver, headers = {}) {
  let connection = new AbortController();
  let heard = Date.now();
  let failures = 0;
  let wake = () => {};

  async function read() {
    connection = new AbortController();
    heard = Date.now();
    const response = await fetch(url, { headers: { ...headers, Accept: "text/event-stream" }, signal: connection.signal });
    if (response.status === 401) deliver({ topic: "refused" });
    if (!response.ok || !response.body) return;
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let pending = "";
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      heard = Date.now();
      failures = 0;
      const events = (pending + chunk.value).split("\n\n");
      pending = events.pop() ?? "";
      for (const event of events) deliver(JSON.parse(event.slice("data: ".length)));
    }
  }

  async function run() {
    for (;;) {
      await read().catch(() => {}); // However it ended, the answer is to connect again.
      if (++failures > 1) deliver({ topic: "down" });
      await new Promise((resolve) => {
        wake = () => resolve(undefined);
        setTimeout(wake, Math.min(100 * 3 ** (failures - 1), 4000) * (0.5 + Math.random()));
      });
    }
  }

  // A laptop that slept holds a connection that is dead without having closed.
  setInterval(() => {
    if (Date.now() - heard < silence) return;
    deliver({ topic: "down" });
    connection.abort();
  }, 2000);

  void run();
  return () => {
    connection.abort();
    wake();
  };
}
