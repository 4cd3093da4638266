#include "explain/html/parts.h"

namespace meshwright::explanation {

// Text takes its colour from what surrounds it and all fills are translucent, so the report suits a
// notebook's theme, light or dark, without knowing it.
std::string_view styleSheet() {
  return R"(
.mw-report { --mw-line: #8885; --mw-shade: #8881; max-width: 1040px; text-align: left;
  font: 14px/1.45 system-ui, sans-serif; font-variant-numeric: tabular-nums; }
.mw-report h1 { font-size: 24px; font-weight: 650; margin: 0; overflow-wrap: anywhere; }
.mw-report h2 { font-size: 17px; font-weight: 650; margin: 32px 0 0; }
.mw-report h3 { font-size: 14px; font-weight: 650; margin: 16px 0 4px; }
.mw-report .mw-note { opacity: .72; margin: 2px 0 10px; text-align: left; }
.mw-report .mw-figures, .mw-report .mw-cards { display: grid; gap: 10px; margin: 12px 0;
  grid-template-columns: repeat(auto-fill, minmax(236px, 1fr)); }
.mw-report .mw-card { border: 1px solid var(--mw-line); border-radius: 8px; padding: 10px 12px;
  min-width: 0; overflow-wrap: anywhere; }
.mw-report .mw-figure { font-size: 22px; font-weight: 650; }
.mw-report .mw-small { font-size: 12px; opacity: .72; }
.mw-report .mw-code, .mw-report td { font: 12px/1.5 ui-monospace, monospace; }
.mw-report .mw-member { display: flex; gap: 8px; justify-content: space-between;
  font: 12px/1.5 ui-monospace, monospace; white-space: nowrap; }
.mw-report .mw-member span { overflow: hidden; text-overflow: ellipsis; }
.mw-report .mw-member .mw-small { flex-shrink: 0; max-width: 65%; }
.mw-report .mw-warning { background: #e5484d30; border-radius: 4px; padding: 1px 6px; }
.mw-report p.mw-warning { padding: 8px 12px; }
.mw-report .mw-scroll { overflow-x: auto; }
.mw-report table { border-collapse: collapse; border: 0; width: 100%; margin: 0; color: inherit;
  table-layout: auto; }
.mw-report table tbody tr { background: none; }
.mw-report table tbody tr:hover { background: var(--mw-shade); }
.mw-report table th, .mw-report table td { text-align: left; vertical-align: baseline;
  padding: 5px 14px 5px 0; border: 0; border-bottom: 1px solid var(--mw-line); white-space: nowrap;
  max-width: 280px; overflow: hidden; text-overflow: ellipsis; }
.mw-report table th { font-size: 12px; font-weight: 600; opacity: .72; }
.mw-report table .mw-number { text-align: right; }
.mw-report table .mw-prose { white-space: normal; overflow-wrap: anywhere; min-width: 130px;
  max-width: none; }
.mw-report .mw-prose div + div { margin-top: 4px; }
.mw-report summary { cursor: pointer; margin: 8px 0; opacity: .8; display: list-item; }
.mw-report svg { display: block; max-width: 100%; height: auto; }
.mw-report .mw-card svg { margin: 6px 0; }
.mw-report svg text { fill: currentColor; font: 11px system-ui, sans-serif;
  dominant-baseline: central; pointer-events: none; }
.mw-report .mw-middle { text-anchor: middle; }
.mw-report .mw-end { text-anchor: end; }
.mw-report .mw-bar { display: inline-flex; width: 90px; height: 9px; background: var(--mw-shade); }
.mw-report .mw-stack { display: flex; height: 14px; gap: 1px; }
.mw-report .mw-key { margin-right: 16px; font-size: 12px; display: inline-block; }
.mw-report .mw-key span { display: inline-block; width: 10px; height: 10px; margin-right: 5px; }
.mw-report .mw-rule { fill: var(--mw-line); }
.mw-report .mw-ink { fill: currentColor; }
.mw-report .mw-probe { fill: transparent; }
.mw-report .mw-probe:hover { fill: var(--mw-line); }
.mw-report .mw-hue0 { background: #3e8ef0a0; fill: #3e8ef088; }
.mw-report .mw-hue1 { background: #f0922ea0; fill: #f0922e88; }
.mw-report .mw-hue2 { background: #2fb380a0; fill: #2fb38088; }
.mw-report .mw-hue3 { background: #a673e8a0; fill: #a673e888; }
.mw-report .mw-hue4 { background: #e8609aa0; fill: #e8609a88; }
.mw-report .mw-hue5 { background: #2cb5c9a0; fill: #2cb5c988; }
.mw-report .mw-hue6 { background: #b5b032a0; fill: #b5b03288; }
.mw-report .mw-plain { fill: #8884; }
)";
}

}  // namespace meshwright::explanation
