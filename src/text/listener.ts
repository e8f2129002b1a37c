/** How work that takes a while reaches the user. */
export interface Listener {
  /** Passing news, which only a terminal shows. */
  readonly progress: (text: string) => void;
  /** A line that stays, also in a log and after an interrupt. */
  readonly remark: (text: string) => void;
}
