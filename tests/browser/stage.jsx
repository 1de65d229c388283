// Stands in for the portal: the same React, and the props that it gives widgets and input blocks.
import { getMDXComponent, getMDXExport } from "mdx-bundler/client";
import { useState } from "react";
import { flushSync } from "react-dom";
import { createRoot } from "react-dom/client";
import { faults } from "./faults.js";

const root = createRoot(document.querySelector(".grid-item-root"));
const draw = (element) => flushSync(() => root.render(element));

function Form({ Block, initial, isEditing }) {
  const [data, setData] = useState(initial);
  window.stage.data = data;
  const onChangeData = (key, value) => setData((previous) => ({ ...previous, [key]: value }));
  return <Block {...{ data, isEditing }} onChangeData={isEditing ? onChangeData : undefined} />;
}

window.stage = {
  widget({ code, json }) {
    const { results, answers } = JSON.parse(json);
    const Widget = getMDXComponent(code);
    draw(<Widget getResults={(cid) => results[cid] ?? null} getIBData={(cid) => answers[cid]} properties={{}} />);
    return this.inspect();
  },
  block({ code, data, isEditing }) {
    draw(<Form key={Math.random()} Block={getMDXComponent(code)} initial={data} isEditing={isEditing} />);
  },
  call: ({ code, name, data }) => getMDXExport(code)[name](data),
  inspect() {
    const slot = document.querySelector(".react-grid-item");
    return { text: slot.innerText, height: slot.offsetHeight, faults: faults(slot) };
  },
};
