import definitions from "../definitions/scan.json";
import { Definitions, Notes } from "../lib/index.js";

export const Terms = ({ result }) => (
  <>
    <Definitions definitions={definitions} />
    <Notes notes={result?.notes} />
  </>
);
