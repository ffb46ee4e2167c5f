import { expect, test } from "vitest";
import { securityOf } from "../../../src/desktop/rdp/negotiation.ts";
import { RdpError } from "../../../src/protocol/errors.ts";
import { fc } from "../../seeded.ts";

const endpoint = { name: "desk:3389" };
const CONFIRM = Buffer.from("030000130ed00000123400", "hex");
const answer = (kind: number, value: number) => {
  const bytes = Buffer.concat([CONFIRM, Buffer.from([kind, 0, 8, 0, 0, 0, 0, 0])]);
  bytes.writeUInt32LE(value, 15);
  return bytes;
};

test("waits for the whole of a server's answer", () => {
  const whole = answer(2, 2);
  for (let length = 0; length < whole.length; length++)
    expect(securityOf(whole.subarray(0, length), endpoint)).toBeUndefined();
  expect([securityOf(whole, endpoint), securityOf(answer(2, 1), endpoint)]).toEqual(["NLA", "TLS"]);
});

test("any other answer is refused with an error of ours", async () => {
  const others = fc.oneof(
    fc
      .tuple(fc.nat(4), fc.nat(16))
      .filter(([kind, value]) => kind !== 2 || ![1, 2].includes(value))
      .map(([kind, value]) => answer(kind, value)),
    fc.uint8Array({ minLength: 19 }).map((bytes) => Buffer.from(bytes)),
    fc.constant(Buffer.from("0300000b06d00000123400", "hex")),
  );
  await fc.assert(
    fc.property(others, (bytes) => {
      expect(() => securityOf(bytes, endpoint)).toThrow(RdpError);
    }),
  );
});
