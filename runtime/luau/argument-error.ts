/** Thrown by a host function that was called wrongly. Luau gets a string error that points at the call. */
export class LuauArgumentError extends Error {}
