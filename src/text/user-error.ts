/** A fault that the user can mend. The command prints its message, with no stack trace, and exits 2. */
export class UserError extends Error {
  override readonly name: string = "UserError";
}

/** AWS could not be reached, or refused a call. */
export class CallFailed extends UserError {}

/** The caller lacks a permission, as opposed to a call that went wrong. */
export class NotAllowed extends CallFailed {}

/** The result of `work`. If that ends in a {@link UserError}, its message is told instead, so that the rest can go on. */
export function unlessRefused<Result>(
  work: Promise<Result>,
  tell: (text: string) => void,
): Promise<Result | undefined> {
  return work.catch((error: unknown) => {
    if (!(error instanceof UserError)) throw error;
    return void tell(error.message);
  });
}
