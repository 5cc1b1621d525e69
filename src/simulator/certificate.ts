import { X509Certificate } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

export interface Certificate {
  /** Both are PEM. */
  cert: string;
  key: string;
  /** The file that a client must trust. */
  path: string;
}

const dayMs = 24 * 60 * 60 * 1000;

/** The folder's certificate for the loopback address, made if it has none that lasts another day. It can vouch for nothing else. */
export async function loopbackCertificate(folder: string): Promise<Certificate> {
  const path = resolve(folder, "simulator.pem");
  const keyPath = join(folder, "simulator.key");
  if (existsSync(path) && existsSync(keyPath)) {
    const cert = readFileSync(path, "utf8");
    const isCurrent = Date.parse(new X509Certificate(cert).validTo) > Date.now() + dayMs;
    if (isCurrent) return { cert, key: readFileSync(keyPath, "utf8"), path };
  }

  const { generate } = await import("selfsigned");
  const { cert, private: key } = await generate([{ name: "commonName", value: "Millwright simulator" }], {
    keyType: "ec",
    algorithm: "sha256",
    notAfterDate: new Date(Date.now() + 365 * dayMs),
    extensions: [
      { name: "basicConstraints", cA: false },
      { name: "extKeyUsage", serverAuth: true },
      {
        name: "subjectAltName",
        // The numbers are those of X.509: a DNS name, and an IP address.
        altNames: [
          { type: 2, value: "localhost" },
          { type: 7, ip: "127.0.0.1" },
        ],
      },
    ],
  });
  writeFileSync(keyPath, key, { mode: 0o600 });
  writeFileSync(path, cert);
  return { cert, key, path };
}
