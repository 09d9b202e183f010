import { checkSize } from '../template/scope.ts';

/** Joins its pieces every so often: millions of small pieces, whether in an array or added with +=, would outweigh their text. */
export class TextBuilder {
  private text = '';
  private pieces: string[] = [];
  private size = 0;
  private readonly what: string;

  /** `name` is the function whose result this is. */
  constructor(name: string) {
    this.what = `The result of "${name}"`;
  }

  add(piece: string): void {
    this.size += piece.length;
    checkSize(this.size, this.what);
    if (this.pieces.push(piece) >= 4096) this.finish();
  }

  finish(): string {
    this.text += this.pieces.join('');
    this.pieces = [];
    return this.text;
  }
}
