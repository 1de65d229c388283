import { Bars, count, estimate, Lead, Notes, number, percent, Section, Surrogate, Table } from "../lib/index.js";

const SHOWN = 8;

const suspectBar = (neuron) => ({
  label: `${neuron.layer}, neuron ${neuron.index}`,
  detail: `activation ${number(neuron.activation)}`,
  tag: neuron.flip_rate === null ? undefined : `flips ${percent(neuron.flip_rate)}`,
  ...neuron.effect,
});

const leader = ({ neurons: [first] }) => (first.effect.value ? first.index : "none");

const LAYER_COLUMNS = [
  { title: "Layer", cell: (layer) => layer.name, width: "20%" },
  { title: "Neurons", cell: (layer) => count(layer.width), numeric: true, width: "11%" },
  { title: "Gradient", cell: (layer) => number(layer.gradient), numeric: true, width: "11%" },
  { title: "Neurons with half the effect", cell: (layer) => count(layer.neurons_for_half), numeric: true },
  { title: "Strongest neuron", cell: leader, numeric: true },
  { title: "Its effect", cell: (layer) => estimate(layer.neurons[0].effect, number), numeric: true, width: "28%" },
];

export const Neurons = ({ result }) => (
  <>
    <Lead sentences={result.sentences} />
    <Surrogate surrogate={result.surrogate} />
    {result.strongest.length > 0 && (
      <Section
        title="The strongest neurons"
        caption="What changes when one neuron takes its value from the variant."
        keep
      >
        <Bars
          rows={result.strongest.slice(0, SHOWN).map(suspectBar)}
          axis="Mean absolute change in score"
          intervalName="95% interval"
        />
      </Section>
    )}
    {result.layers.length > 0 && (
      <>
        <Section title="Sensitivity of each layer" keep>
          <Bars
            rows={result.layers.map((layer) => ({ label: layer.name, value: layer.sensitivity }))}
            axis="Distance to the variant, over the distance to another person"
          />
        </Section>
        <Section title="Hidden layers, in forward order" keep>
          <Table rows={result.layers} columns={LAYER_COLUMNS} />
        </Section>
      </>
    )}
    <Notes notes={result.notes} />
  </>
);
