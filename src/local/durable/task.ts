/** Yields the tasks it waits for, is told whether each succeeded, and returns whether it did itself. */
export type Steps = Generator<Task, boolean, boolean>;

/**
 * A promise that calls back synchronously. A replay needs that: all that one history event sets off
 * must have taken its numbers before the next event is looked at.
 */
export class Task {
  #succeeded?: boolean;
  readonly #listeners: ((succeeded: boolean) => void)[] = [];

  static finished(): Task {
    const task = new Task();
    task.finish(true);
    return task;
  }

  static any(tasks: Task[]): Task {
    const first = new Task();
    for (const task of tasks) task.#whenFinished(() => first.finish(true));
    return first;
  }

  /** Waits for every task, even after one has failed. */
  static all(tasks: Task[]): Task {
    function* waitForEach(): Steps {
      let allSucceeded = true;
      for (const task of tasks) allSucceeded = (yield task) && allSucceeded;
      return allSucceeded;
    }
    return Task.run(waitForEach());
  }

  static run(steps: Steps): Task {
    const whole = new Task();
    const resume = (succeeded: boolean): void => {
      let step = steps.next(succeeded);
      // A loop, so that a long run of finished tasks cannot overflow the stack.
      while (!step.done && step.value.#succeeded !== undefined) step = steps.next(step.value.#succeeded);
      if (step.done) whole.finish(step.value);
      else step.value.#whenFinished(resume);
    };
    resume(true);
    return whole;
  }

  get isFinished(): boolean {
    return this.#succeeded !== undefined;
  }

  finish(succeeded: boolean): void {
    if (this.isFinished) return;
    this.#succeeded = succeeded;
    for (const listener of this.#listeners) listener(succeeded);
  }

  #whenFinished(listener: (succeeded: boolean) => void): void {
    if (this.#succeeded === undefined) this.#listeners.push(listener);
    else listener(this.#succeeded);
  }
}
