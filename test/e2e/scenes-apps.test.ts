import { onTestFinished } from "vitest";
import { type Desktop, startDesktop } from "../rig/desktop.ts";
import { application } from "../rig/session.ts";
import { APP_SCENES } from "../scenes/app-scenes.ts";
import { commandLine, NativeApp } from "../scenes/native-app.ts";
import { play, title } from "../scenes/scene.ts";
import { test as base, provide, scratch } from "./fixtures.ts";

const test = base.extend<{ desktop: Desktop }>({ desktop: [provide(startDesktop), { scope: "file" }] });

for (const scene of APP_SCENES) {
  test(`${title(scene)} (${scene.app} on ${scene.on})`, async ({ connect, desktop }) => {
    const home = await scratch();
    const [program, ...args] = await commandLine(scene.app, home);
    const isAttached = scene.on === "a desktop";
    // A home of its own keeps an editor from restoring the last scene's tabs.
    const env = { HOME: home };
    if (isAttached) {
      desktop.display.start(program, args, { env });
      onTestFinished(() => desktop.display.stopClients());
    }
    const own = [...application(program, ...args), "--app-env", JSON.stringify(env)];
    const session = await connect(...(isAttached ? desktop.flags : own));
    const app = await NativeApp.on(isAttached ? desktop.display : session.display);
    await scene.prepare?.(app);

    await play(scene, session, app);
  });
}
