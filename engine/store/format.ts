import { JouetError } from "../../runtime/base/errors.ts";
import * as is from "../../runtime/github/api/shape.ts";

/** How one kind of JSON value is stored. */
export interface Format<Value> {
  shape: is.Shape<Value>;
  /**
   * Stored beside each value, and 1 unless given. Raise it when an older jouet would misread what is now written.
   * Values of earlier versions must still fit the shape, or be rewritten by a migration.
   */
  version?: number;
}

/** An optional field may also be given as `undefined`, which JSON leaves out. */
export type Stored<Value> = Value extends object
  ? { [Key in keyof Value]: Stored<Value[Key]> | (undefined extends Value[Key] ? undefined : never) }
  : Value;

export type Infer<Shape> = Stored<is.Infer<Shape>>;

/** The columns that hold a JSON value. */
export interface Encoded {
  value: string;
  version: number;
}

/** A stored value is damaged, or was written by a newer jouet. The message never quotes the value. */
export class UnreadableValueError extends JouetError {
  constructor(name: string, fault: string, hint = "restore the store from a backup, or delete that row") {
    super("precondition", `the store's ${name} ${fault}`, { hint });
  }
}

/** A `catch` handler that gives an unreadable value's error as the result, and lets any other error through. */
export const unreadableOnly = (error: unknown): UnreadableValueError => {
  if (error instanceof UnreadableValueError) return error;
  throw error;
};

export const shapeError = (
  shape: is.Shape<unknown>,
  value: unknown,
  name: string,
): UnreadableValueError | undefined => {
  const fault = is.faultOf(shape, value);
  return fault ? new UnreadableValueError(name, `is damaged: it ${fault}`) : undefined;
};

/** Parses and checks a value. The error is returned, since what it should cost depends on the kind of value. */
export const decode = <Value>(
  { shape, version: known = 1 }: Format<Value>,
  { value: json, version }: Encoded,
  name: string,
): Stored<Value> | UnreadableValueError => {
  if (version > known)
    return new UnreadableValueError(
      name,
      `has version ${version}, and this jouet knows only ${known}`,
      "upgrade jouet",
    );
  try {
    const value = JSON.parse(json);
    return shapeError(shape, value, name) ?? value;
  } catch {
    return new UnreadableValueError(name, "is damaged: it is not JSON");
  }
};
