export interface Credentials {
  secret: string;
  /** Tells this tab from others, and stays the same when it reloads. */
  key: string;
}

const STORED = "rdp-cli.credentials.1";

/** Moves the secret out of the address bar, where a screen share would show it, into this tab's storage. */
export function takeCredentials(): Credentials {
  const stored: Partial<Credentials> = JSON.parse(sessionStorage.getItem(STORED) ?? "{}");
  const given = location.hash.slice(1);
  if (given) history.replaceState(null, "", location.pathname);
  // Anything else could not even be sent.
  const secret = given ? (/^[\w-]+$/.test(given) ? given : "malformed") : (stored.secret ?? "missing");
  return store({ secret, key: stored.key ?? crypto.randomUUID() });
}

/** A duplicated tab starts with the key of the original, and one of them has to give way. */
export function withNewKey({ secret }: Credentials): Credentials {
  return store({ secret, key: crypto.randomUUID() });
}

function store(credentials: Credentials): Credentials {
  sessionStorage.setItem(STORED, JSON.stringify(credentials));
  return credentials;
}
