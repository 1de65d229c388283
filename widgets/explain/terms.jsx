import definitions from "../definitions/explain.json";
import { Definitions, Notes } from "../lib/index.js";

export const Terms = ({ result }) => (
  <>
    <Definitions definitions={definitions} />
    <Notes notes={result?.notes} />
  </>
);
