import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { FORMS, PYTHON } from "../rig/forms.ts";
import { openChromium } from "./apps.ts";
import { openForm, Reader, refIn, savedBy } from "./controls.ts";
import { failure, openDesktop, PLACEMENTS, scratch, stale, test } from "./fixtures.ts";

test.for(PLACEMENTS)(
  "acts by ref with the display $placement, also after a reconnect",
  async ({ flags }, { connect }) => {
    const { session, agent, first, saved } = await openForm(connect, "GTK 3", { flags });
    await session.ok("reconnect");
    const ref = refIn(first.tree, "Urgent");
    expect(await session.run("click", "--ref", ref, "--observation", first.observation)).toMatchObject(
      stale("connection"),
    );
    await agent.does("click", "--ref", refIn((await agent.snapshot()).tree, "Urgent"));
    expect(await saved()).toEqual({ Urgent: true });
  },
);

test("reads an attached desktop once it has accessibility, and says so of a window without", async ({
  connect,
}) => {
  const { display, flags } = await openDesktop();
  display.start("xlogo", []);
  const agent = new Reader(await connect(...flags));
  await agent.sees('window "xlogo" (has no accessibility tree)');

  const file = join(await scratch(), "order.json");
  display.start("dbus-run-session", ["--", "env", "-u", "NO_AT_BRIDGE", PYTHON, ...FORMS["GTK 3"], file]);
  await agent.sees('button "Save"');
  await agent.sets("Customer", "Ada");
  await agent.does("select", "--name", "Country", "--option", "Belgium");
  expect(await savedBy(agent, file)).toEqual({ Customer: "Ada", Country: "Belgium" });
});

test("a ref belongs to its observation, and a difference has only what changed", async ({ connect }) => {
  const { session, agent, first, saved } = await openForm(connect, "Qt");
  const ref = refIn(first.tree, "Urgent");
  expect((await agent.snapshot("--since", first.observation)).tree).toBe("");
  expect(await session.run("click", "--ref", ref, "--observation", await session.observe())).toMatchObject(
    failure("not_found", "has no ref", { dispatched: false }),
  );
  expect(await session.run("click", "--name", "Urgent")).toMatchObject(failure("observation_required"));
  expect(await agent.tries("click", "--ref", ref, "--x", 5, "--y", 5)).toMatchObject(
    failure("usage", "--ref"),
  );

  await agent.does("click", "--ref", ref);
  expect((await agent.snapshot("--since", first.observation)).tree.split("\n")).toEqual([
    `~ ${refIn(first.tree, "Customer")} textbox "Customer" = "Nobody"`,
    `~ ${ref} checkbox "Urgent" focused checked`,
  ]);
  expect(await session.run("click", "--ref", ref, "--observation", first.observation)).toMatchObject(
    stale("used"),
  );

  // Boxes are in the pixels of the last image of the whole screen.
  await session.screenshot("--max-width", 640);
  type Found = { observation: string; matches: { box: Record<string, number> }[] };
  const { observation, matches } = await session.ok<Found>("find", "--name", "Depot 7");
  const { x = 0, y = 0, width = 0, height = 0 } = matches[0]?.box ?? {};
  await session.ok("click", "--observation", observation, "--x", x + width / 2, "--y", y + height / 2);
  await agent.sees("");
  expect(await saved()).toMatchObject({ Urgent: true, Depot: 7 });
});

test.for(["Qt", "GTK 3"] as const)(
  "reads only what is in view of a %s table of 100,000 rows, and reaches any row",
  { tags: "slow" },
  async (toolkit, { connect }) => {
    const { session, agent, first, saved } = await openForm(connect, toolkit, { rows: 100_000 });
    expect(first.tree).toContain("100000 rows, of which only those in view were read");
    expect((await agent.snapshot("--all")).tree.split("\n").length).toBeLessThan(200);
    expect(await session.ok("find", "--name", "Part 54321", "--source", "accessibility")).toMatchObject({
      matches: [],
      note: "Not all that is out of view was searched.",
    });
    expect(await session.ok("read", "--row", 99_999)).toMatchObject({ text: "Part 99999\t3" });
    await agent.does("click", "--row", 54_321, "--column", "Left");
    expect(await saved()).toMatchObject(toolkit === "Qt" ? { Cell: [54_321, 2] } : { Row: 54_321 });
  },
);

test.for([
  { toolkit: "Qt", env: { QT_SCALE_FACTOR: "1.25" } },
  { toolkit: "GTK 3", env: { GDK_SCALE: "2" } },
  { toolkit: "GTK 4", env: { GDK_SCALE: "2" } },
] as const)(
  "hits the controls of a $toolkit app that is scaled for a dense screen",
  { tags: "slow" },
  async ({ toolkit, env }, { connect }) => {
    const { agent, saved } = await openForm(connect, toolkit, { flags: ["--app-env", JSON.stringify(env)] });
    await agent.does("select", "--name", "Country", "--option", "Chile");
    await agent.does("click", "--name", "Depot 38");
    expect(await saved()).toMatchObject({ Country: "Chile", Depot: 38 });
  },
);

test("says that a frozen app is not responding, and reads it again when it is", async ({ connect }) => {
  const { session, agent, saved } = await openForm(connect, "GTK 3");
  const pid = (await session.status()).app?.pid ?? Number.NaN;
  process.kill(pid, "SIGSTOP");
  onTestFinished(() => void process.kill(pid, "SIGCONT"));
  expect((await agent.snapshot()).tree).toBe('window "Order" (is not responding)');
  expect(await agent.tries("check", "--name", "Urgent")).toMatchObject(
    failure("not_found", "is not responding", { dispatched: false }),
  );
  expect(await agent.tries("click", "--name", "Save")).toMatchObject(
    failure("not_delivered", "not responding", { dispatched: false }),
  );
  process.kill(pid, "SIGCONT");
  await agent.sees('checkbox "Urgent"');
  expect(await saved()).toEqual({});
});

test("a search by name misses no rival that is far down a page", async ({ connect }) => {
  const html = `<title>Far</title><style>p { margin: 0 }</style><button>Pay</button><button>Note</button><button>Help</button>
    <div style="height: 3000px"></div>
    <section><p><a href="#">Other</a> <b><button>Pay</button></b></p></section>
    <section><p>Note</p></section><section><input></section>
    <section><p><button onclick="report('sent')">Send</button></p></section><script>report('')</script>`;
  const { session, page } = await openChromium(connect, html);
  const agent = new Reader(session);
  await agent.sees('button "Help"');
  const find = (name) => session.ok("find", "--name", name);
  expect(await find("Help")).toMatchObject({ matches: [{ role: "button" }] });
  expect(await find("Pay")).toMatchObject({ matches: [{ role: "button" }, { role: "button", box: null }] });
  expect(await find("Note")).toMatchObject({ matches: [{ role: "button" }, { role: "textbox" }] });
  expect(await find("Othre")).toMatchObject({
    nearest: expect.arrayContaining([{ role: "link", name: "Other" }]),
  });
  await agent.does("click", "--name", "Send");
  await expect.poll(page.reported).toBe("sent");
});
