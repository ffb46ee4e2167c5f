import { connect } from "node:net";
import { bounded, onAbort, scoped } from "../../async/abort.ts";
import type { Signer } from "./key-file.ts";

export interface AgentKey extends Signer {
  comment: string;
}

// The agent's protocol, draft-ietf-sshm-ssh-agent. ssh2's own client can be neither cancelled nor timed
// out, and leaves certificates and security keys out without a word.
const LIST = 11;
const SIGN = 13;
const RSA_FLAGS = { sha256: 2, sha512: 4 };
const MAX_REPLY_BYTES = 256 * 1024;
/** A forwarded agent whose link has died takes connections and says nothing. */
const LIST_MS = 5000;

/** The keys that an ssh-agent holds. `signal` also ends the wait for their signatures. */
export async function agentKeys(path: string, signal: AbortSignal): Promise<AgentKey[]> {
  const list = await bounded(LIST_MS, signal, (inTime) => request(path, LIST, [], inTime));
  if (!list) throw new Error("it does not answer");
  const fields = unpack(list.subarray(4));
  return fields.flatMap((publicKey, index) => {
    if (index % 2 === 1) return [];
    const sign: Signer["sign"] = async (data, hash) => {
      const parts = [pack(publicKey), pack(data), uint32(hash ? RSA_FLAGS[hash] : 0)];
      const [signed = Buffer.alloc(0)] = unpack(await request(path, SIGN, parts, signal));
      return unpack(signed)[1] ?? signed;
    };
    return [{ publicKey, comment: String(fields[index + 1]), sign }];
  });
}

function request(path: string, type: number, parts: Buffer[], signal: AbortSignal): Promise<Buffer> {
  return scoped([signal], (open) => {
    const socket = connect(path);
    socket.write(pack(Buffer.concat([Buffer.of(type), ...parts])));
    let bytes = Buffer.alloc(0);
    return new Promise<Buffer>((resolve, reject) => {
      onAbort(open, () => {
        reject(open.reason);
        socket.destroy();
      });
      socket.on("error", reject).on("close", () => reject(new Error("it hung up")));
      socket.on("data", (chunk: Buffer) => {
        bytes = Buffer.concat([bytes, chunk]);
        const [reply] = unpack(bytes);
        if (reply?.[0] === type + 1) resolve(reply.subarray(1));
        else if (reply || bytes.length > MAX_REPLY_BYTES) reject(new Error("it refused"));
      });
    });
  });
}

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

function pack(bytes: Buffer): Buffer {
  return Buffer.concat([uint32(bytes.length), bytes]);
}

/** The whole strings at the start of `bytes`, each behind its length. */
function unpack(bytes: Buffer): Buffer[] {
  const fields: Buffer[] = [];
  for (let at = 0; at + 4 <= bytes.length && at + 4 + bytes.readUInt32BE(at) <= bytes.length; ) {
    const start = at + 4;
    at = start + bytes.readUInt32BE(at);
    fields.push(bytes.subarray(start, at));
  }
  return fields;
}
