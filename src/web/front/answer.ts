// One question to the server, whose answer is shown only while it is still the question.
import { get, messageOf } from "./api";

export interface Listener<Reply> {
  /** The question has changed, so what is shown belongs to another. */
  clear(): void;
  show(reply: Reply): void;
  /** `isStale` if an earlier answer to the same question is still shown. */
  fail(message: string, isStale: boolean): void;
}

export class Answer<Reply> {
  private question = "";
  private shown = "";
  private hasFailed = false;
  private asking?: object;
  private askedAt = 0;

  constructor(
    private readonly path: string,
    private readonly listener: Listener<Reply>,
    private readonly millisecondsFresh = 0,
  ) {}

  ask(query: Record<string, string>): void {
    if (JSON.stringify(query) !== this.question) {
      this.forget();
      this.question = JSON.stringify(query);
      this.listener.clear();
    }
    if (!this.asking && (this.hasFailed || Date.now() - this.askedAt >= this.millisecondsFresh)) {
      void this.fetch(query);
    }
  }

  forget(): void {
    this.question = this.shown = "";
    this.asking = undefined;
    this.askedAt = 0;
  }

  private async fetch(query: Record<string, string>): Promise<void> {
    const turn = (this.asking = {});
    this.askedAt = Date.now();
    const outcome = await get<Reply>(this.path, query).then((reply) => ({ reply }), messageOf);
    if (turn !== this.asking) {
      return;
    }
    this.asking = undefined;
    if (typeof outcome === "string") {
      this.listener.fail(outcome, this.shown !== "");
    } else if (this.hasFailed || JSON.stringify(outcome) !== this.shown) {
      this.shown = JSON.stringify(outcome);
      this.listener.show(outcome.reply);
    }
    this.hasFailed = typeof outcome === "string";
  }
}
