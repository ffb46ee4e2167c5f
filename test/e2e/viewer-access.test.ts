import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { get, type IncomingMessage } from "node:http";
import { join } from "node:path";
import { expect } from "vitest";
import { CLOSE, MAX_MESSAGE_BYTES } from "../../src/viewer/wire/messages.ts";
import { tcpListeners } from "../rig/processes.ts";
import { output } from "../rig/programs.ts";
import { until } from "../rig/until.ts";
import { plainApp } from "./apps.ts";
import { failure } from "./fixtures.ts";
import { BareClient, secretOf, test, urlOf } from "./viewer.ts";

async function fetchAs(
  url: string,
  path: string,
  headers: Record<string, string> = {},
): Promise<IncomingMessage> {
  const [response] = await once(get(new URL(path, url), { headers }), "response");
  return response.resume();
}

const listingStatus = async (url: string) =>
  (await fetchAs(url, "/files?path=.", { authorization: `Bearer ${secretOf(url)}` })).statusCode;

test("it listens only on loopback, and only between watch and disconnect", async ({ connect, cli }) => {
  const session = await connect(...plainApp());
  const { pid } = await cli.ok<{ pid: number }>(["broker", "status"]);
  expect(await tcpListeners(pid)).toEqual([]);
  const url = await urlOf(session);
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#[\w-]{32}$/);
  expect(await tcpListeners(pid)).toEqual([expect.stringMatching(/^0100007F:/)]);
  const client = await BareClient.open(url);
  await session.ok("disconnect");
  expect(await client.closed).toBe(CLOSE.sessionClosed);
  expect(await tcpListeners(pid)).toEqual([]);
});

test("without this session's secret there are no pixels, titles or files", async ({ connect, visit }) => {
  const [session, another] = await Promise.all([connect(...plainApp()), connect(...plainApp())]);
  const url = await urlOf(session);
  const { origin } = new URL(url);
  expect(await listingStatus(url)).toBe(200);
  for (const wrong of [`${url}x`, `${origin}/#${secretOf(await urlOf(another))}`]) {
    const client = await BareClient.open(wrong);
    expect(await client.closed).toBe(CLOSE.denied);
    expect([client.messages, client.frames]).toEqual([[], []]);
    expect(await listingStatus(wrong)).toBe(401);
  }
  const person = await visit(origin);
  await person.sees("This link does not work");
  expect(await person.page.content()).not.toContain("xlogo");

  await person.page.goto(url);
  await person.seesScreen();
  expect(person.page.url()).toBe(`${origin}/`);
});

test("a view-only URL can watch, and can do nothing else", async ({ connect, visit }) => {
  const session = await connect(...plainApp());
  const url = await urlOf(session, "--view-only");
  const person = await visit(url);
  await person.seesScreen();
  for (const name of ["Take over", "Pause", "Files"]) expect(await person.button(name).count()).toBe(0);

  const client = await BareClient.open(url);
  for (const type of ["take_over", "pause", "resume", "decline", "copy"])
    expect(await client.refusal({ type, note: "" })).toContain("watching only");
  expect(await listingStatus(url)).toBe(403);
  expect(await session.status()).toMatchObject({ control: "agent" });
});

test("a URL that expires or is revoked closes its pages, and pauses if one had control", async ({
  connect,
  visit,
}) => {
  const session = await connect(...plainApp());
  const brief = await urlOf(session, "--expires-in", 1);
  const expiring = await BareClient.open(brief);
  const { url, id } = await session.ok<{ url: string; id: string }>("watch");
  const [person, kept] = [await visit(url), await urlOf(session)];
  await person.takeOver();
  expect(await expiring.closed).toBe(CLOSE.denied);

  expect(await session.ok("viewer", "revoke", "--id", id)).toEqual({ revoked: 1 });
  await person.sees("This link does not work");
  expect(await person.page.locator("canvas").isVisible()).toBe(false);
  expect(await session.status()).toMatchObject({ control: "paused" });
  expect(await Promise.all([brief, url, kept].map(listingStatus))).toEqual([401, 401, 200]);
  expect(await session.run("viewer", "revoke", "--id", id)).toMatchObject(failure("not_found"));
});

test("a foreign Host or Origin is refused, even with the secret", async ({ connect }) => {
  const url = await urlOf(await connect(...plainApp()));
  const { statusCode, headers } = await fetchAs(url, "/", { host: "localhost:9000" });
  expect(statusCode).toBe(200);
  expect(headers["referrer-policy"]).toBe("no-referrer");
  expect(headers["content-security-policy"]).toMatch(
    /^default-src 'none'; script-src 'sha256-[^ ]+';.*frame-ancestors 'none'/,
  );

  for (const foreign of [
    { host: "viewer.example" },
    { origin: "http://viewer.example" },
    { origin: "http://127.0.0.1:1" },
    { origin: "null" },
  ]) {
    expect((await fetchAs(url, "/", foreign)).statusCode).toBe(403);
    await expect(BareClient.open(url, { headers: foreign })).rejects.toThrow("403");
  }
});

test("a message that is malformed or too large, or a flood of them, closes only that socket", async ({
  connect,
}) => {
  const session = await connect(...plainApp());
  const url = await urlOf(session);
  const bystander = await BareClient.open(url);
  const closeAfter = async (...messages: string[]) => {
    const client = await BareClient.open(url);
    for (const message of messages) client.socket.send(message);
    return client.closed;
  };
  expect(await closeAfter("{")).toBe(CLOSE.misbehaved);
  expect(await closeAfter('{"type":"wheel","keys":[],"at":{"x":1,"y":1},"dx":0,"dy":1e9}')).toBe(
    CLOSE.misbehaved,
  );
  expect(await closeAfter(...Array(20_000).fill('{"type":"beat"}'))).toBe(CLOSE.misbehaved);
  await closeAfter(JSON.stringify({ type: "paste", text: "a".repeat(MAX_MESSAGE_BYTES) }));
  bystander.send({ type: "take_over" });
  await until(() => bystander.status?.control.name === "human" && bystander.status.viewers === 1);
});

test("listening beyond loopback is refused without TLS, and with a certificate the page is served over it", async ({
  cli,
  connect,
  visit,
}) => {
  const session = await connect(...plainApp());
  expect(await session.run("watch", "--listen", "0.0.0.0")).toMatchObject(failure("usage", "in the clear"));
  const taken = new URL(await urlOf(session)).port;
  const [cert, key] = [join(cli.home, "cert"), join(cli.home, "key")];
  await output("openssl", [
    ...[
      "req",
      "-x509",
      "-newkey",
      "ec",
      "-pkeyopt",
      "ec_paramgen_curve:P-256",
      "-nodes",
      "-subj",
      "/CN=test",
    ],
    ...["-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key],
  ]);
  const tls = ["--tls-cert", cert, "--tls-key", "~/key"];
  expect(await session.run("watch", "--tls-cert", key, "--tls-key", cert)).toMatchObject(
    failure("usage", "cannot be used"),
  );
  expect(await session.run("watch", ...tls, "--port", taken)).toMatchObject(failure("busy", "cannot listen"));

  const url = await urlOf(session, ...tls);
  expect(url).toMatch(/^https:/);
  await BareClient.open(url, { ca: await readFile(cert) });
  await (await visit(url, { ignoreHTTPSErrors: true })).takeOver();
});
