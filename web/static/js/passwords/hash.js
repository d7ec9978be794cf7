// SHA-1 (RFC 3174) and NTLM, which is MD4 (RFC 1320) of UTF-16LE. Browsers have
// no MD4, and offer SHA-1 only over HTTPS, so both are computed here.

/** @typedef {"sha1" | "ntlm"} Mode */

/**
 * Returns the hash of a password in upper-case hex.
 * @param {string} password
 * @param {Mode} mode
 */
export function hash(password, mode) {
  if (mode === "sha1") return digest(new TextEncoder().encode(password), 5, false, sha1Block);
  const wide = new DataView(new ArrayBuffer(2 * password.length));
  for (let i = 0; i < password.length; i++) wide.setUint16(2 * i, password.charCodeAt(i), true);
  return digest(new Uint8Array(wide.buffer), 4, true, md4Block);
}

/**
 * Pads a message and runs it through a block function. The two hashes differ
 * only in that function, their length in words and their byte order.
 * @param {Uint8Array} message
 * @param {number} words
 * @param {boolean} littleEndian
 * @param {(state: number[], block: number[]) => number[]} compress
 */
function digest(message, words, littleEndian, compress) {
  const padded = new Uint8Array(Math.ceil((message.length + 9) / 64) * 64);
  const view = new DataView(padded.buffer);
  padded.set(message);
  padded[message.length] = 0x80;
  view.setBigUint64(padded.length - 8, BigInt(8 * message.length), littleEndian);

  let state = [0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0].slice(0, words);
  for (let at = 0; at < padded.length; at += 64) {
    const mixed = compress(state, Array.from({ length: 16 }, (_, i) => view.getInt32(at + 4 * i, littleEndian)));
    state = state.map((word, i) => (word + mixed[i]) | 0);
  }
  state.forEach((word, i) => view.setInt32(4 * i, word, littleEndian));
  return Array.from(padded.subarray(0, 4 * words), (byte) => byte.toString(16).padStart(2, "0")).join("").toUpperCase();
}

/** @type {(word: number, bits: number) => number} */
const rotate = (word, bits) => (word << bits) | (word >>> (32 - bits));

/** @typedef {(x: number, y: number, z: number) => number} Mixer */
/** @type {Mixer} */
const choose = (x, y, z) => (x & y) | (~x & z);
/** @type {Mixer} */
const majority = (x, y, z) => (x & y) | (x & z) | (y & z);
/** @type {Mixer} */
const parity = (x, y, z) => x ^ y ^ z;

const sha1Rounds = [
  { mix: choose, constant: 0x5a827999 },
  { mix: parity, constant: 0x6ed9eba1 },
  { mix: majority, constant: 0x8f1bbcdc },
  { mix: parity, constant: 0xca62c1d6 },
];

/** @type {(state: number[], block: number[]) => number[]} */
const sha1Block = ([a, b, c, d, e], w) => {
  for (let i = 0; i < 80; i++) {
    if (i >= 16) w[i] = rotate(w[i - 3] ^ w[i - 8] ^ w[i - 14] ^ w[i - 16], 1);
    const { mix, constant } = sha1Rounds[Math.floor(i / 20)];
    [a, b, c, d, e] = [(rotate(a, 5) + mix(b, c, d) + e + constant + w[i]) | 0, a, rotate(b, 30), c, d];
  }
  return [a, b, c, d, e];
};

const md4Rounds = [
  { mix: choose, constant: 0, shifts: [3, 7, 11, 19], order: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15] },
  { mix: majority, constant: 0x5a827999, shifts: [3, 5, 9, 13], order: [0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15] },
  { mix: parity, constant: 0x6ed9eba1, shifts: [3, 9, 11, 15], order: [0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15] },
];

/** @type {(state: number[], block: number[]) => number[]} */
const md4Block = ([a, b, c, d], block) => {
  for (const { mix, constant, shifts, order } of md4Rounds) {
    for (const [step, word] of order.entries()) {
      [a, b, c, d] = [d, rotate((a + mix(b, c, d) + block[word] + constant) | 0, shifts[step % 4]), b, c];
    }
  }
  return [a, b, c, d];
};
