declare module '*.css';

/** Made by the build from `examples/`. */
declare module 'bundled:examples' {
  export interface ExampleFile {
    folder: string;
    main: boolean;
    text: string;
    /** In base64, by the path that the sample payload gives. */
    sampleFiles: Record<string, string>;
    /** The JSON of one set, or of a list. */
    credentialSets: string;
  }
  const files: ExampleFile[];
  export default files;
}
