/** How far GitHub's API may lag behind its webhooks. A read that contradicts an event is made again after this long. */
export const API_LAG_MS = 3000;
