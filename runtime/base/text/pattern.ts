import { RE2JS } from "re2js";
import { JouetError, messageOf } from "../errors.ts";

/** Someone's regular expression, on an engine that takes linear time whatever it is given. `name` says whose. */
export const compilePattern = (pattern: string, name: string): ((text: string) => boolean) => {
  try {
    const compiled = RE2JS.compile(pattern);
    return (text) => compiled.test(text);
  } catch (error) {
    throw new JouetError(
      "usage",
      `${name}: \`${pattern}\` is not a regular expression: ${messageOf(error).replace(/^error parsing regexp: /, "")}`,
    );
  }
};
