import type { Workbench } from '../support/workbench';

/** Adds a test that starts with an empty conversation, no open editor and nothing to review, in any mode. */
export type Story = (name: string, tell: (w: Workbench) => Promise<void>) => void;
