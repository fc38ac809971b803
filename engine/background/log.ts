interface LogMethod {
  (message: string): void;
  (fields: object, message: string): void;
}

/** Where the engine writes what it does. A pino logger is one, and so is Probot's `app.log`. */
export interface Log {
  debug: LogMethod;
  info: LogMethod;
  warn: LogMethod;
  error: LogMethod;
}
