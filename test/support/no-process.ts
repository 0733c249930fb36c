import { subscribe } from 'node:diagnostics_channel';
import { afterAll, expect } from 'vitest';

let started = 0;
subscribe('child_process', () => {
  started += 1;
});

afterAll(() => {
  expect(started, 'A unit test started a process. Move it to test/integration/.').toBe(0);
});
