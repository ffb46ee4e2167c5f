import { messageOf, type RdpError } from "../../protocol/errors.ts";
import type { Hop } from "./hops.ts";
import type { Identity } from "./identities.ts";
import type { Habits } from "./keyring.ts";
import type { LoginRecord } from "./login-record.ts";
import { asksForPassword, type Secrets } from "./secrets.ts";
import type { AuthReply, UserAuth } from "./userauth.ts";

/** One thing to try. It resolves to nothing if it had nothing to send. */
interface Offer {
  method: string;
  label: string;
  make(): Promise<AuthReply | undefined>;
}

const SWITCHES: Record<string, string> = {
  publickey: "pubkeyauthentication",
  "keyboard-interactive": "kbdinteractiveauthentication",
  password: "passwordauthentication",
};
/** An agent that takes longer than this to sign has asked a person. */
const CONSENT_MS = 1000;

/** Proves who we are to one server, in as many steps as it wants. */
export class Authentication {
  readonly #hop: Hop;
  readonly #auth: UserAuth;
  readonly #secrets: Secrets;
  readonly #habits: Habits;
  readonly #record: LoginRecord;
  /** What the offer under way has sent. */
  #sent: { password?: string; code?: boolean } = {};

  constructor(hop: Hop, auth: UserAuth, secrets: Secrets, habits: Habits, record: LoginRecord) {
    this.#hop = hop;
    this.#auth = auth;
    this.#secrets = secrets;
    this.#habits = habits;
    this.#record = record;
  }

  /** Resolves to what was accepted. */
  async run(identities: Identity[]): Promise<string[]> {
    const offers = this.#offers(identities);
    const accepted: string[] = [];
    let tookCode = false;
    // Asking for the methods takes a round trip, which a key that is at hand can do without.
    const [first] = offers;
    if (!identities.some(({ label, signer }) => label === first?.label && signer))
      offers.unshift({ method: "none", label: "no secret", make: () => this.#auth.none() });
    for (;;) {
      const { methods } = this.#record;
      const index = offers.findIndex(({ method }) => methods?.includes(method) ?? true);
      const [offer] = index < 0 ? [] : offers.splice(index, 1);
      if (!offer) throw this.#record.failure();
      this.#sent = {};
      const reply = await offer.make();
      if (!reply) continue;
      if (reply.kind === "password_expired") throw this.#record.expired();
      if (reply.kind === "failure") this.#record.methods = reply.methods;
      if (reply.kind === "success" || (reply.kind === "failure" && reply.isPartial)) {
        accepted.push(offer.label);
        this.#habits.accepted.add(offer.label);
        this.#habits.password = this.#sent.password ?? this.#habits.password;
        tookCode ||= this.#sent.code ?? false;
        if (reply.kind !== "success") continue;
        this.#habits.lacks = tookCode ? "a new one-time code" : undefined;
        return accepted;
      }
      if (offer.method === "publickey") this.#record.refusedKeys.push(offer.label);
      else if (this.#sent.password !== undefined || this.#sent.code) {
        this.#record.refusedAnswer = true;
        // A wrong password that is sent again and again locks the account.
        this.#habits.password = undefined;
      }
    }
  }

  #offers(identities: Identity[]): Offer[] {
    const { settings } = this.#hop;
    const tries = settings.number("numberofpasswordprompts", 0, 1000) ?? 3;
    const preferred = settings.word("preferredauthentications")?.split(",") ?? Object.keys(SWITCHES);
    const offers = preferred
      .filter((method) => SWITCHES[method] && settings.isOn(SWITCHES[method], true))
      .flatMap((method): Offer[] => {
        if (method === "publickey")
          return identities.map((key) => ({ method, label: key.label, make: () => this.#offerKey(key) }));
        const make = (): Promise<AuthReply> =>
          method === "password" ? this.#offerPassword() : this.#converse();
        return Array.from({ length: tries }, () => ({ method, label: method, make }));
      });
    const hasWorked = ({ label }: Offer): number => Number(this.#habits.accepted.has(label));
    return offers.sort((a, b) => hasWorked(b) - hasWorked(a));
  }

  async #offerKey(identity: Identity): Promise<AuthReply | undefined> {
    const { label, publicKey, isInAgent } = identity;
    // Nobody is troubled for a passphrase or a confirmation unless the server wants the key.
    if (publicKey && (isInAgent || !identity.signer)) {
      const reply = await this.#auth.key(publicKey);
      if (reply.kind !== "key_wanted") return reply;
    }
    const signer = await this.#secrets.unlock(
      identity,
      publicKey !== undefined || label === this.#hop.keys.named,
    );
    if (typeof signer === "string") {
      this.#record.locked ??= { path: label, passphrase: signer };
      return undefined;
    }
    let hasSigned = false;
    const sign: typeof signer.sign = async (data, hash) => {
      const startedAt = performance.now();
      const signature = await signer.sign(data, hash);
      if (isInAgent) this.#habits.needsConsent = performance.now() - startedAt > CONSENT_MS;
      hasSigned = true;
      return signature;
    };
    return this.#auth.key(signer.publicKey, sign).catch((error: RdpError) => {
      if (hasSigned) throw error;
      this.#record.remarks.push(`The key ${label} did not sign: ${messageOf(error)}.`);
      return undefined;
    });
  }

  async #offerPassword(): Promise<AuthReply> {
    const { user, host } = this.#hop;
    const again = this.#record.refusedAnswer ? "Permission denied, please try again.\n" : "";
    return this.#auth.password(await this.#password(`${again}${user}@${host}'s password: `));
  }

  async #converse(): Promise<AuthReply> {
    const { user, host } = this.#hop;
    let reply = await this.#auth.interactive();
    while (reply.kind === "questions") {
      const answers: string[] = [];
      for (const { prompt, echo } of reply.prompts) {
        const heading = answers.length === 0 && reply.heading ? `${reply.heading}\n` : "";
        // The name in front keeps a server from passing its question off as another's, or as our own.
        const text = `${heading}${prompt}`
          .replaceAll(/[^\P{Cc}\n]/gu, "")
          .replaceAll(/^/gm, () => `(${user}@${host}) `);
        const isPassword = !echo && this.#sent.password === undefined && asksForPassword(prompt);
        answers.push(await (isPassword ? this.#password(text) : this.#code(text, prompt, !echo)));
      }
      reply = await this.#auth.answer(answers);
    }
    return reply;
  }

  async #password(text: string): Promise<string> {
    const password = this.#habits.password ?? (await this.#secrets.answer(text, true));
    if (password === null) throw this.#lack("a password");
    this.#sent.password = password;
    return password;
  }

  async #code(text: string, prompt: string, isSecret: boolean): Promise<string> {
    const code = await this.#secrets.answer(text, isSecret);
    if (code === null) throw this.#lack(`an answer to ${JSON.stringify(prompt.trim().slice(0, 200))}`);
    this.#sent.code = true;
    return code;
  }

  #lack(wanted: string): RdpError {
    if (!this.#record.isAttended) this.#habits.lacks = wanted;
    return this.#record.failure(wanted);
  }
}
