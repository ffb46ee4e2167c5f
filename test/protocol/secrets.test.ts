import { expect, test } from "vitest";
import { SecretMask } from "../../src/protocol/secrets.ts";
import { fc } from "../seeded.ts";

const secret = fc.string({ unit: fc.constantFrom(...'XYZ09.*\\"$(]É😀'), minLength: 1, maxLength: 20 });
const prose = fc.string({ unit: fc.constantFrom(..."ab ,") });

test("a secret is masked wherever it stands, and the text around it is kept", async () => {
  await fc.assert(
    fc.property(secret, prose, prose, (value, before, after) => {
      const mask = new SecretMask();
      mask.add(value);
      expect(mask.apply({ windows: [{ title: before + value + after, id: 7 }] })).toEqual({
        windows: [{ title: `${before}[secret]${after}`, id: 7 }],
      });
    }),
  );
});

test("a part of eight characters counts, and what callers pass back is left alone", () => {
  const mask = new SecretMask();
  mask.add("correct horse battery");
  mask.add("7k");
  expect(mask.apply({ text: "a HORSE BATT…", session: "s_7k2m9q" })).toEqual({
    text: "a[secret]…",
    session: "s_7k2m9q",
  });
});

test("a long secret is masked as OCR may misread it, and a short one only as it is", () => {
  const mask = new SecretMask();
  for (const value of ["hunter2-Zoë!xyz", "Pa1l0tta9", "10"]) mask.add(value);
  expect(mask.apply(["hunter2-Zoe!xyz", "PallOtta9", "lo 10"])).toEqual([
    "[secret]",
    "[secret]",
    "lo [secret]",
  ]);
});
