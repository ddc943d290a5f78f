/** One value that outlives a reload. @template T */
export class Lasting {
  /** @param {string} name @param {Storage} [storage] */
  constructor(name, storage = localStorage) {
    this.key = `limpet.${name}`;
    this.storage = storage;
  }

  /** @returns {T | null} */
  read() {
    return JSON.parse(this.storage.getItem(this.key) ?? "null");
  }

  /** @param {T | null} value */
  write(value) {
    this.storage.removeItem(this.key);
    try {
      if (value) this.storage.setItem(this.key, JSON.stringify(value));
    } catch (error) {
      // What is too large for the browser to keep still works until the next reload.
      if (!(error instanceof DOMException && error.name === "QuotaExceededError")) throw error;
    }
  }
}
