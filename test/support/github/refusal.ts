/** An answer other than success, worded as GitHub words it. */
export class Refusal extends Error {
  readonly status: number;
  readonly errors: object[] | undefined;

  constructor(status: number, message: string, errors?: object[]) {
    super(message);
    this.status = status;
    this.errors = errors;
  }
}

/** What was asked for has another address now. */
export class Redirect extends Refusal {
  readonly location: string;

  constructor(location: string, status = 301) {
    super(status, 'Moved Permanently');
    this.location = location;
  }
}

export const invalid = (resource: string, error: { field?: string; code?: string; message?: string }): Refusal =>
  new Refusal(422, 'Validation Failed', [{ resource, code: 'custom', ...error }]);

export function found<Value>(value: Value | undefined, message = 'Not Found'): Value {
  if (value === undefined) throw new Refusal(404, message);
  return value;
}

export function limitLength(resource: string, field: string, text: string | null | undefined, limit = 65_536): void {
  if (!text || [...text].length <= limit) return;
  throw invalid(resource, { field, message: `${field} is too long (maximum is ${limit} characters)` });
}
