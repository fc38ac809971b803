const secrets = new Set<string>();

/** From now on, `redact` hides it. */
export const keepSecret = (secret: string): string => {
  secrets.add(secret);
  return secret;
};

export const redact = (text: string): string =>
  [...secrets].reduce((hidden, secret) => hidden.replaceAll(secret, "***"), text);
