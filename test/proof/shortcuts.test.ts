import { node } from './node.ts';
import { SHORTCUTS } from './shortcut-rows.ts';
import { OFFLINE } from './stage.ts';
import { table } from './table.ts';

table('shortcuts', node, SHORTCUTS, OFFLINE);
