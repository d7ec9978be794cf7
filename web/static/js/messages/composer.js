// Sends a composer's form without leaving the page. What was written stays
// until the server has it.
import { find, isComposing, randomKey } from "../dom.js";
import { messageOf, request } from "../http.js";
import { Files } from "./files.js";

/** Dispatches "sent", and "refused" with the error as its detail. */
export class Composer extends EventTarget {
  #queue = Promise.resolve();

  /**
   * @param {HTMLFormElement} form
   * @param {Record<string, string>} [headers]
   */
  constructor(form, headers = {}) {
    super();
    this.form = form;
    this.headers = headers;
    this.text = find("textarea[name=text]", HTMLTextAreaElement, form);
    this.key = find("[name=key]", HTMLInputElement, form);
    this.key.value = randomKey(); // A restored or duplicated tab must not reuse one.
    this.files = form.querySelector("[type=file]") && new Files(form, (problem) => this.complain(problem));

    form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#queue = this.#queue.then(() => this.#send());
    });
    this.text.addEventListener("keydown", (event) => {
      const onPhone = matchMedia("(pointer: coarse)").matches;
      if (event.key !== "Enter" || event.shiftKey || onPhone || event.defaultPrevented || isComposing(event)) return;
      event.preventDefault();
      form.requestSubmit();
    });
  }

  /** @param {string} problem empty for none */
  complain(problem) {
    find(".problem", HTMLElement, this.form).textContent = problem;
  }

  async #send() {
    const body = new FormData(this.form);
    const files = [...(this.files?.all ?? [])];
    const text = this.text.value;
    if (files.length === 0 && !["text", "buttons", "rich", "document"].some((name) => String(body.get(name) ?? "").trim())) return;
    for (const file of files) body.append("files", file);
    this.form.ariaBusy = "true";
    try {
      await request(this.form.action, { method: "POST", body, headers: this.headers });
      // The next message may have been begun meanwhile.
      if (this.text.value.startsWith(text)) this.text.value = this.text.value.slice(text.length);
      this.key.value = randomKey();
      this.files?.remove(files);
      this.complain("");
      this.dispatchEvent(new Event("sent"));
    } catch (error) {
      this.complain(messageOf(error));
      this.dispatchEvent(new CustomEvent("refused", { detail: error }));
    }
    this.form.ariaBusy = null;
  }
}
