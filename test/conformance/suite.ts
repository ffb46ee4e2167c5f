// What every Desktop must do. A file beside this one runs it against one server.
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { failure, stale } from "../e2e/fixtures.ts";
import { BareClient, urlOf } from "../e2e/viewer.ts";
import { Cli } from "../rig/cli.ts";
import { colourError, crop, readPng } from "../rig/pixels.ts";
import { EDITOR, PAD, type Probe, startProbe } from "../rig/probe.ts";
import { Session } from "../rig/session.ts";
import type { Stage } from "../rig/stage.ts";
import { until } from "../rig/until.ts";

export interface Traits {
  /** What `status` must say. */
  status: object;
  /** Whether it has a clipboard, which text beyond ASCII may need. If not, the error that it must refuse with. */
  clipboard: true | { refusal: string };
  isWayland?: boolean;
  /** Whether it must refuse characters beyond U+FFFF. */
  lacksEmoji?: boolean;
  /** Otherwise it must refuse to. */
  scrollsSideways?: boolean;
  /** Whether running apps lose their keyboard and pointer with the link. */
  losesSeat?: boolean;
  /** For a lossy codec: how far off a pixel's red, green or blue may be. */
  colourError?: number;
  /** How long it may take to tell of a copy. */
  copyMs?: number;
}

const ASCII = Array.from({ length: 1000 }, (_, at) =>
  at % 97 === 96 ? "\n" : String.fromCharCode(32 + ((at * 7) % 95)),
)
  .join("")
  .replace(/.{16}$/, "bookkeeper  Aa00");
const MANY = Array.from({ length: 60 }, (_, at) => String.fromCodePoint(0x4e00 + at * 37)).join("");
const UNICODE = `Grüße é€日😀\nplain\t${MANY}\nend`;
/** All of the app but the corner where the pointer is parked, since some servers draw that in. */
const COMPARED = { x: 0, y: 0, width: 780, height: 560 };

export function conformance(start: () => Promise<Stage>, traits: Traits): void {
  let stage: Stage;
  let cli: Cli;
  let session: Session;
  let probe: Probe;

  const saved = () => probe.saved(() => session.act("key", "--keys", "ctrl+s"));
  const settled = (...words: (string | number)[]) => session.act(...words, "--out", "settled.png");
  const park = () => settled("move", "--x", 790, "--y", 570);
  const batch = async (...steps: object[]) =>
    cli.run(session.args("batch", "--steps-stdin", "--observation", await session.observe()), {
      input: JSON.stringify(steps),
    });
  /** Gives an observation from before the dialog came or went. */
  async function toggleDialog(): Promise<string> {
    const observation = await session.observe();
    probe.toggleDialog();
    await session.ok("wait", "--condition", "changed", "--since", observation);
    await session.ok("wait", "--condition", "stable", "--quiet-ms", 150);
    return observation;
  }

  beforeAll(async () => {
    [stage, cli] = await Promise.all([start(), Cli.create()]);
    session = await Session.connect(cli, stage.flags, { input: stage.password });
    probe = await startProbe(stage.env);
    await session.ok("wait", "--condition", "text", "--text", "Approve");
    await session.act("click", "--x", EDITOR.x, "--y", EDITOR.y, "--allow-changed");
  });
  afterAll(async () => {
    await cli?.stop();
    await probe?.stop();
    await stage?.stop();
  });
  let isDirty = false;
  beforeEach(async () => {
    if (isDirty) await settled("key", "--keys", "ctrl+a Delete", "--allow-changed");
    isDirty = false;
  });

  test("says what it is", async () => {
    expect(await session.status()).toMatchObject({ state: "connected", ...traits.status });
    expect(probe.isOnWayland).toBe(traits.isWayland ?? false);
  });

  test("types 1,000 ASCII characters, and then shows the server's own pixels", async () => {
    isDirty = true;
    expect(await session.act("type", "--text", ASCII)).toMatchObject({ characters: 1000 });
    expect(await saved()).toBe(ASCII);
    await park();
    const [ours, theirs] = [await readPng((await session.screenshot()).path), await stage.pixels()];
    expect(ours).toMatchObject({ width: theirs.width, height: theirs.height });
    expect(colourError(crop(ours, COMPARED), crop(theirs, COMPARED))).toBeLessThanOrEqual(
      traits.colourError ?? 0,
    );
  });

  test("clicks, drags, scrolls and presses chords", async () => {
    const events = await probe.events();
    const [x, y] = [PAD.x + 50, PAD.y + 60];
    const reply = await batch(
      { do: "click", x, y },
      { do: "click", x: 399, y: 199, button: "right", modifiers: "ctrl+shift" },
      { do: "click", x, y, button: "middle" },
      { do: "drag", x, y, to_x: 300, to_y: 150 },
      { do: "scroll", x, y, dy: 2 },
      { do: "scroll", x, y, dy: -1 },
      { do: "key", keys: "ctrl+shift+k ctrl+F5" },
    );
    expect(reply).toMatchObject({ ok: true });
    await expect
      .poll(events)
      .toEqual([
        ...["press 1 50 60", "release 1 50 60", "press 3 399 199 ctrl shift", "release 3 399 199 ctrl shift"],
        ...["press 2 50 60", "release 2 50 60", "press 1 50 60", "release 1 300 150"],
        ...["scroll down", "scroll down", "scroll up", "key K ctrl shift", "key F5 ctrl"],
      ]);
  });

  test("scrolls sideways, or refuses to", async () => {
    const events = await probe.events();
    const flags = ["--x", 50, "--y", 60, "--dx", 1, "--observation", await session.observe()];
    const reply = await session.run("scroll", ...flags);
    if (traits.scrollsSideways) await expect.poll(events).toEqual(["scroll right"]);
    else expect(reply).toMatchObject(failure("unsupported", "sideways", { dispatched: false }));
  });

  test("enters any character, or refuses before it has sent one", async () => {
    isDirty = true;
    if (traits.lacksEmoji) {
      expect(
        await session.run("type", "--text", `first\n${UNICODE}`, "--observation", await session.observe()),
      ).toMatchObject(failure("unsupported", "emoji", { dispatched: false }));
    }
    if (traits.clipboard === true) {
      const text = traits.lacksEmoji ? UNICODE.replace("😀", "") : UNICODE;
      await session.act("type", "--text", text, "--timeout-ms", 55_000);
      expect(await saved()).toBe(text);
    } else {
      // Only a young link has to wait for the clipboard.
      if (traits.clipboard.refusal === "timeout") await session.ok("reconnect");
      const flags = ["--observation", await session.observe(), "--timeout-ms", 1000];
      expect(await session.run("type", "--text", `first\n${UNICODE}`, ...flags)).toMatchObject(
        failure(traits.clipboard.refusal, /\w/, { dispatched: false }),
      );
      expect(await saved()).toBe("");
    }
  });

  if (traits.clipboard === true) {
    test("carries the clipboard both ways", async () => {
      isDirty = true;
      await settled("linux", "text", "--method", "clipboard", "--text", "审核已完成。\n");
      await session.ok("clipboard", "set", "--text", "für später");
      await settled("key", "--keys", "ctrl+v");
      expect(await saved()).toBe("审核已完成。\nfür später");
      await settled("key", "--keys", "shift+Home ctrl+x");
      await session.act("type", "--text", "copied there");
      await session.act("key", "--keys", "shift+Home ctrl+c");
      await expect
        .poll(() => session.run("clipboard", "get"), { timeout: traits.copyMs })
        .toMatchObject({ data: { text: "copied there" } });
    });
  }

  test("refuses input for a screen that has changed, or that has been acted on", async () => {
    isDirty = true;
    const observation = await toggleDialog();
    const cite = ["--observation", observation];
    expect(await session.run("click", "--x", EDITOR.x, "--y", EDITOR.y, ...cite)).toMatchObject(
      stale("screen_changed"),
    );
    expect(await session.run("type", "--text", "yes", ...cite)).toMatchObject(stale("screen_changed"));
    await session.ok("move", "--x", 50, "--y", 50, ...cite);
    expect(await session.run("move", "--x", 50, "--y", 50, ...cite)).toMatchObject(stale("used"));
    await toggleDialog();
    expect(await saved()).toBe("");
  });

  test("stops a batch at a dialog that it does not expect, but not at a selection", async () => {
    isDirty = true;
    const lines = "some words that fill a line of the editor and more\n".repeat(8);
    const text = (value: string) => ({ do: "type", text: value });
    const keys = (value: string) => ({ do: "key", keys: value });
    expect(await batch(text(lines), keys("ctrl+a"), text("kept"))).toMatchObject({ ok: true });
    // An X11 app's own drawing is told from a dialog by its tree, which this one has none of.
    if (session.connected.protocol === "x11") return;
    const until = { condition: "stable" };
    expect(await batch({ ...keys("F2"), until }, text("lost"))).toMatchObject({
      error: {
        details: {
          reason: "unexpected_dialog",
          dialog: { text: expect.stringMatching(/^Delete +every *thing *\?$/) },
        },
      },
    });
    await toggleDialog();
    const expected = { ...keys("F2"), until: { condition: "text", text: "Delete everything" } };
    expect(await batch(expected, { ...keys("F2"), until }, text("!"))).toMatchObject({ ok: true });
    expect(await saved()).toBe("kept!");
  });

  test("finds and clicks what is written on the screen", async () => {
    const events = await probe.events();
    const { matches } = await session.ok<{ matches: object[] }>("find", "--text", "Reject");
    expect(matches).toMatchObject([{ source: "ocr" }]);
    await session.act("click", "--name", "Approve");
    await expect.poll(events).toEqual(["clicked Approve"]);
  });

  test("lets a person watch, take over and type in private", async () => {
    isDirty = true;
    const page = await BareClient.open(await urlOf(session));
    await until(() => page.frames.length > 0);
    page.send({ type: "take_over" });
    page.send({ type: "private", on: true });
    await until(() => page.status?.private);
    expect(await session.run("screenshot")).toMatchObject(failure("private"));
    page.send({ type: "keys", keys: ["shift"], chord: "P" });
    page.send({ type: "keys", keys: [], chord: "w" });
    if (traits.clipboard === true) page.send({ type: "keys", keys: [], chord: "é" });
    const text = await probe.saved(async () => page.send({ type: "keys", keys: ["ctrl"], chord: "s" }));
    expect(text).toBe(traits.clipboard === true ? "Pwé" : "Pw");
    page.send({ type: "hand_back", note: "" });
    await until(() => page.status?.control.name === "agent");
    // Nothing of theirs is left on the clipboard, or held down.
    expect((await session.run("clipboard", "get")).data?.text ?? "").not.toContain("é");
    await settled("key", "--keys", "ctrl+v");
    await session.act("type", "--text", "x");
    expect((await saved()).slice(text.length)).toMatch(/^[^é]*x$/);
  });

  test("works on over a new link, where old observations do not hold", async () => {
    const observation = await session.observe();
    await session.ok("reconnect");
    expect(await session.run("type", "--text", "old", "--observation", observation)).toMatchObject(
      stale("connection"),
    );
    if (traits.losesSeat) {
      await probe.stop();
      probe = await startProbe(stage.env);
      await session.ok("wait", "--condition", "text", "--text", "Approve");
    }
    await settled("click", "--x", EDITOR.x, "--y", EDITOR.y, "--allow-changed");
    await session.act("type", "--text", "new");
    expect(await saved()).toBe("new");
  });
}
