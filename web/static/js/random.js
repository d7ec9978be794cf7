// Random passwords and keys. getRandomValues also exists on plain HTTP.

/** Lower-case letters and digits, without those that look alike. */
export const readable = "abcdefghijkmnpqrstuvwxyz23456789";

/**
 * Returns characters drawn evenly from an alphabet of at most 256.
 * @param {string} alphabet
 * @param {number} length
 */
export function randomText(alphabet, length) {
  // Bytes past the last whole multiple would favour the first characters.
  const limit = 256 - (256 % alphabet.length);
  let text = "";
  while (text.length < length) {
    const [byte] = crypto.getRandomValues(new Uint8Array(1));
    if (byte < limit) text += alphabet[byte % alphabet.length];
  }
  return text;
}

/**
 * Returns a password of about 100 bits that is easy to copy by eye. It has a
 * capital, a digit and a symbol, for sites that still insist.
 * @returns {string}
 */
export function randomPassword() {
  const text = Array.from({ length: 4 }, () => randomText(readable, 5)).join("-");
  const mixed = /\d/.test(text) && /[a-z].*[a-z]/.test(text);
  return mixed ? text.replace(/[a-z]/, (letter) => letter.toUpperCase()) : randomPassword();
}
