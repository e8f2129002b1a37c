/** A fault that the user can mend. The command prints its message, with no stack trace, and exits 2. */
export class UserError extends Error {
  override readonly name: string = "UserError";
}
