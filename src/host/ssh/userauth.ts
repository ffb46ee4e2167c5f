import ssh2, { type Client, type ParsedKey, type Prompt } from "ssh2";
import { abortable } from "../../async/abort.ts";
import type { Signer } from "./key-file.ts";
import { typeOf } from "./known-hosts.ts";

export type AuthReply =
  | { kind: "success" | "key_wanted" | "password_expired" }
  /** With `isPartial`, the step was right and the server wants another. */
  | { kind: "failure"; methods: string[]; isPartial: boolean }
  | { kind: "questions"; heading: string; prompts: Prompt[] };

/** The parts of ssh2 that have no public interface. package.json pins the version for them. */
interface Protocol {
  _handlers: Record<string, (protocol: unknown, ...fields: never[]) => void>;
  authNone(user: string): void;
  authPassword(user: string, password: string): void;
  authKeyboard(user: string): void;
  authInfoRes(answers: string[]): void;
  authPK(
    user: string,
    key: ParsedKey,
    algorithm: string,
    sign?: (data: Buffer, send: (signature: Buffer) => void) => void,
  ): void;
}

/**
 * The requests of RFC 4252, one at a time. ssh2's own driver spends up to three of the server's few tries on
 * each RSA key, and does not hear that an agent's key was one of two steps.
 */
export class UserAuth {
  readonly #protocol: Protocol;
  readonly #user: string;
  readonly #signal: AbortSignal;
  #signatures: string[] = [];
  #settle = (_: AuthReply): void => {};

  /** To be made right after `client.connect`. `signal` must fire if the connection ends. */
  constructor(client: Client, user: string, signal: AbortSignal) {
    this.#protocol = (client as unknown as { _protocol: Protocol })._protocol;
    this.#user = user;
    this.#signal = signal;
    client.once("ready", () => this.#settle({ kind: "success" }));
    const handlers: Protocol["_handlers"] = {
      EXT_INFO: (_, extensions: { name: string; algs?: string[] }[]) => {
        this.#signatures =
          extensions.find(({ name }) => name === "server-sig-algs")?.algs ?? this.#signatures;
      },
      USERAUTH_FAILURE: (_, methods: string[], isPartial: boolean) =>
        this.#settle({ kind: "failure", methods, isPartial }),
      USERAUTH_PK_OK: () => this.#settle({ kind: "key_wanted" }),
      USERAUTH_PASSWD_CHANGEREQ: () => this.#settle({ kind: "password_expired" }),
      USERAUTH_INFO_REQUEST: (_, name: string, instructions: string, prompts: Prompt[]) =>
        this.#settle({
          kind: "questions",
          heading: [name, instructions].filter(Boolean).join("\n"),
          prompts,
        }),
    };
    Object.assign(this.#protocol._handlers, handlers);
  }

  none(): Promise<AuthReply> {
    return this.#request(() => this.#protocol.authNone(this.#user));
  }

  password(password: string): Promise<AuthReply> {
    return this.#request(() => this.#protocol.authPassword(this.#user, password));
  }

  interactive(): Promise<AuthReply> {
    return this.#request(() => this.#protocol.authKeyboard(this.#user));
  }

  answer(answers: string[]): Promise<AuthReply> {
    return this.#request(() => this.#protocol.authInfoRes(answers));
  }

  /** Without `sign`, this only asks whether the key would do. If `sign` fails, nothing was sent. */
  key(publicKey: Buffer, sign?: Signer["sign"]): Promise<AuthReply> {
    const type = typeOf(publicKey);
    const bits =
      type === "ssh-rsa" && (["512", "256"] as const).find((n) => this.#signatures.includes(`rsa-sha2-${n}`));
    return this.#request((fail) =>
      this.#protocol.authPK(
        this.#user,
        ssh2.utils.parseKey(publicKey) as ParsedKey,
        bits ? `rsa-sha2-${bits}` : type,
        sign &&
          ((data, send) =>
            sign(data, bits ? `sha${bits}` : undefined)
              .then(send)
              .catch(fail)),
      ),
    );
  }

  #request(send: (fail: (error: unknown) => void) => void): Promise<AuthReply> {
    const reply = new Promise<AuthReply>((resolve, reject) => {
      this.#signal.throwIfAborted();
      this.#settle = resolve;
      send(reject);
    });
    return abortable(reply, this.#signal);
  }
}
