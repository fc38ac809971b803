import { isTable } from "../base/collections.ts";
import { JouetError, messageOf } from "../base/errors.ts";
import { LuauArgumentError } from "../luau/argument-error.ts";
import { asJson, asWord, wrongType } from "../primitives/from-luau.ts";

interface Codec {
  decode(text: string): Promise<unknown> | unknown;
  encode(value: unknown): Promise<string> | string;
  /** The largest input. A codec runs outside the VM, where none of its limits can stop it. */
  maxMiB: number;
}

const MIB = 1024 * 1024;

const bytesOf = (value: unknown): Buffer => Buffer.from(value instanceof Uint8Array ? value : asWord("value", value));

/** TOML's dates become their text, and no other kind of object is left. */
const plain = (value: unknown): unknown => JSON.parse(JSON.stringify(value) ?? "null");

const queryValue = (name: string, value: unknown): string => {
  if (typeof value !== "object") return String(value);
  throw wrongType(name, "a string, a number, a boolean or a list of them", value);
};

const encodeQuery = (table: object): string =>
  Object.entries(table)
    .flatMap(([name, values]) =>
      [values].flat().map((value) => `${encodeURIComponent(name)}=${encodeURIComponent(queryValue(name, value))}`),
    )
    .join("&");

const CODECS: Record<string, Codec> = {
  json: {
    maxMiB: 16,
    decode: async (text) => (await import("../base/text/json.ts")).parseJson(text, "the text"),
    encode: (value) => JSON.stringify(asJson(value) ?? null),
  },
  yaml: {
    maxMiB: 1,
    decode: async (text) => (await import("../base/text/yaml.ts")).parseYaml(text),
    encode: async (value) => (await import("../base/text/yaml.ts")).yamlText(asJson(value) ?? null),
  },
  toml: {
    maxMiB: 16,
    decode: async (text) => plain((await import("smol-toml")).parse(text)),
    encode: async (value) => (await import("smol-toml")).stringify(asJson(value)),
  },
  base64: {
    maxMiB: 64,
    decode(text) {
      // `Buffer.from` silently skips what it cannot read.
      const digits = text.replace(/\s/g, "").replace(/={1,2}$/, "");
      if (/[^\w+/-]/.test(digits)) throw new Error("it holds characters that base64 does not use");
      if (digits.length % 4 === 1) throw new Error("it is cut short");
      return Buffer.from(digits, "base64");
    },
    encode: (value) => bytesOf(value).toString("base64"),
  },
  url: {
    maxMiB: 16,
    decode: decodeURIComponent,
    encode: (value) =>
      isTable(value) ? encodeQuery(asJson(value) as object) : encodeURIComponent(asWord("value", value)),
  },
};

const withCodec = async <T>(verb: string, format: unknown, use: (codec: Codec) => Promise<T> | T): Promise<T> => {
  const name = typeof format === "string" ? format.toLowerCase() : "";
  const codec = Object.hasOwn(CODECS, name) ? CODECS[name] : undefined;
  if (!codec) throw wrongType("format", `one of ${Object.keys(CODECS).join(", ")}`, format);
  try {
    return await use(codec);
  } catch (error) {
    if (error instanceof LuauArgumentError || error instanceof JouetError) throw new LuauArgumentError(error.message);
    const { line } = error as { line?: number };
    const why = messageOf(error).split("\n")[0]?.replace(/:$/, "");
    throw new LuauArgumentError(`cannot ${verb} it as ${name}${line ? ` at line ${line}` : ""}: ${why}`);
  }
};

export const decode = (format: unknown, given: unknown): Promise<unknown> =>
  withCodec("read", format, ({ decode, maxMiB }) => {
    const text = asWord("text", given);
    if (text.length > maxMiB * MIB) throw new Error(`it is larger than the limit of ${maxMiB} MiB`);
    return decode(text.replace(/^\ufeff/, ""));
  });

export const encode = (format: unknown, value: unknown): Promise<string> =>
  withCodec("write", format, ({ encode }) => encode(value));
