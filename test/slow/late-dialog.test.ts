import { expect } from "vitest";
import { openTicketForm } from "../e2e/apps.ts";
import { owned, test } from "../e2e/fixtures.ts";
import { startLink, WAN } from "../rig/link.ts";
import { rowAt } from "../rig/ticket-form.ts";

// Qt asks for its dialog a few milliseconds after it has acknowledged the click, and how many is up to chance.
test("on the WAN, a batch reports the dialog of its last step every time", async ({ connect, sshd }) => {
  const link = await owned(startLink(sshd.port, WAN));
  const { session } = await openTicketForm(connect, ...sshd.flags(link.port));
  const [abort, submit] = [
    { do: "click", name: "Abort", window: "Conflict" },
    { do: "click", ...rowAt(11) },
  ];
  for (let round = 0; round < 20; round++) {
    const steps = JSON.stringify(round === 0 ? [submit] : [abort, submit]);
    expect(await session.act("batch", "--steps", steps)).toMatchObject({ dialog: { title: "Conflict" } });
  }
});
