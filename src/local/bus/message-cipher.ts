import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";

const algorithm = "aes-256-gcm";
const nonceBytes = 12;
const authTagLength = 16;

/** Encrypts messages for the disk, as Service Bus does. Any of them may hold a Secret. */
export class MessageCipher {
  /** Names the key, and tells nothing of it. */
  readonly keyId: string;
  readonly #key: Buffer;

  constructor(secret: string) {
    this.keyId = Buffer.from(hkdfSync("sha256", secret, "", "message key id", 8)).toString("hex");
    this.#key = Buffer.from(hkdfSync("sha256", secret, "", "message encryption", 32));
  }

  /** The nonce, the ciphertext and the tag. `place` is authenticated, so that the result opens nowhere else. */
  seal(place: string, plain: Uint8Array): Buffer {
    const nonce = randomBytes(nonceBytes);
    const cipher = createCipheriv(algorithm, this.#key, nonce).setAAD(Buffer.from(place));
    return Buffer.concat([nonce, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
  }

  open(place: string, sealed: Buffer): Buffer {
    try {
      const decipher = createDecipheriv(algorithm, this.#key, sealed.subarray(0, nonceBytes), {
        authTagLength,
      });
      decipher.setAAD(Buffer.from(place)).setAuthTag(sealed.subarray(-authTagLength));
      return Buffer.concat([decipher.update(sealed.subarray(nonceBytes, -authTagLength)), decipher.final()]);
    } catch (cause) {
      throw new Error(`The stored message ${place} is damaged.`, { cause });
    }
  }
}
