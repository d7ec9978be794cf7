// Keeps what is in a composer on the server, so that it follows the agent.
import { fields } from "../dom.js";
import { RequestError, request } from "../http.js";

/**
 * @param {import("../messages/composer.js").Composer} composer
 * @param {string} url
 */
export function keepDraft(composer, url) {
  let timer = 0;
  let changed = false;
  let refusedKey = "";

  function save() {
    clearTimeout(timer);
    if (!changed) return;
    changed = false;
    const body = fields(composer.form);
    // The server ignores a draft whose key was sent, as a send that seemed to fail may have been.
    if (body.get("key") === refusedKey) body.delete("key");
    // Browsers refuse to finish a large request after the page has gone.
    request(url, { method: "POST", body, keepalive: String(body).length < 30_000 }).catch((error) => {
      changed = true;
      if (error instanceof RequestError && (error.status === 0 || error.status >= 500)) timer = setTimeout(save, 5000);
    });
  }

  function saveSoon() {
    changed = true;
    clearTimeout(timer);
    timer = setTimeout(save, 400);
  }

  composer.form.addEventListener("input", saveSoon);
  composer.addEventListener("refused", () => (refusedKey = composer.key.value));
  composer.addEventListener("sent", () => (changed = false));
  composer.addEventListener("sent", () => composer.text.value && saveSoon());
  composer.form.addEventListener("focusout", save);
  addEventListener("beforeunload", save);
  document.addEventListener("visibilitychange", save);
}
