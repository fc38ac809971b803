import { userInCheckout } from "../git/user.ts";

/** A user in a checkout with these files. `scan` runs `jouet secrets scan ... --json`. */
export const project = async (files = {}, options = {}) => {
  const place = await userInCheckout(options);
  place.write(files);
  return { ...place, scan: (...words) => place.jouet("secrets", "scan", "--json", ...words) };
};

export const places = ({ json }) => json.findings.map(({ path, line, rule }) => `${path}:${line} ${rule}`);
