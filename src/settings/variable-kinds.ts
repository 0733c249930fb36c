import { z } from 'zod';

export const list = z.string().transform((text) =>
  text
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean),
);
export const positive = z.coerce.number('must be a number').positive('must be more than 0');
export const port = z.coerce.number('must be a number').int().min(0).max(65_535);
export const address = z.url({
  protocol: /^https?$/,
  error: 'must be an address that starts with https:// or http://',
});
export const json = z.string().transform((text, context): unknown => {
  try {
    return JSON.parse(text);
  } catch {
    context.addIssue('must be JSON');
  }
});
