import { once } from "node:events";
import { connect } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import type { Endpoint } from "../../../src/desktop/endpoint/endpoint.ts";
import { logIn } from "../../../src/desktop/vnc/handshake.ts";
import { pack } from "../../../src/desktop/vnc/wire.ts";
import { owned } from "../../e2e/fixtures.ts";
import { GREETING, startScripted } from "../../rig/scripted-vnc.ts";

const VNC_AUTH = Buffer.concat([GREETING, pack("11", 1, 2), Buffer.alloc(16), pack("4", 0)]);

/** Logs in over loopback, as if that were an open network. */
async function attempt(script: Buffer, encryption: Endpoint["encryption"]) {
  const server = await owned(startScripted((socket) => socket.write(script)));
  const life = new AbortController();
  onTestFinished(() => life.abort());
  let asked = 0;
  const endpoint = {
    name: "desk:5900",
    encryption,
    hasPassword: true,
    password: async () => `secret${++asked}`,
    async dial() {
      const stream = connect(server.port, "127.0.0.1");
      await once(stream, "connect");
      return { stream, isShielded: false };
    },
  } as unknown as Endpoint;
  const outcome = await logIn(endpoint, life.signal).then(
    ({ security }) => security,
    ({ code }) => code,
  );
  return { outcome, asked };
}

test("over an open network, a server without TLS gets no password unless the user allows it", async () => {
  expect(await attempt(VNC_AUTH, "shielded")).toEqual({ outcome: "policy_denied", asked: 0 });
  expect(await attempt(VNC_AUTH, "required")).toEqual({ outcome: "cert_untrusted", asked: 0 });
  expect(await attempt(VNC_AUTH, "optional")).toEqual({ outcome: "VncAuth", asked: 1 });
});

test("RFB 3.3, where the server chooses, is held to the same", async () => {
  const old = Buffer.concat([Buffer.from("RFB 003.003\n"), pack("4", 2), Buffer.alloc(16), pack("4", 0)]);
  expect(await attempt(old, "shielded")).toEqual({ outcome: "policy_denied", asked: 0 });
  expect(await attempt(old, "optional")).toEqual({ outcome: "VncAuth", asked: 1 });
});
