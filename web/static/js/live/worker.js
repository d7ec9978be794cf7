// One stream for all of a browser's tabs. Over HTTP/1.1 a browser opens six
// connections to a host at most, so a stream per tab would hang the seventh.
import { follow } from "./stream.js";

/** @type {Set<MessagePort>} */
const tabs = new Set();

/**
 * The state of the stream, for tabs that join later.
 * @type {import("./stream.js").Message | undefined}
 */
let state;

const reconnect = follow(new URL("../../../../events", import.meta.url).href, (message) => {
  if (["hello", "down"].includes(message.topic)) state = message;
  else if (state && message.at) state = { ...state, at: message.at };
  for (const tab of tabs) tab.postMessage(message);
});

self.addEventListener("connect", (event) => {
  const [tab] = /** @type {MessageEvent} */ (event).ports;
  tab.onmessage = () => tabs.delete(tab); // A tab speaks only to say that it is leaving.
  tabs.add(tab);
  if (state?.topic === "hello") tab.postMessage(state);
  else if (state) reconnect();
});
