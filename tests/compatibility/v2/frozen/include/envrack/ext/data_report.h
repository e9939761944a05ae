/* Constants by which a source tells `envrack data` about its table. All are optional. Sources share
 * these names, so publish them only when ENVRACK_DATA_ASKED exists: then the source runs alone. */
#ifndef ENVRACK_EXT_DATA_REPORT_H
#define ENVRACK_EXT_DATA_REPORT_H

#define ENVRACK_DATA_ASKED "data.asked"

/* A list of texts, each "name: value", that say how the data was read. */
#define ENVRACK_DATA_FACTS "data.facts"
/* A list of the columns that --out writes. Without it, all are written. */
#define ENVRACK_DATA_COLUMNS "data.columns"
/* If those columns all have one labelled width above 1, --out writes a line for each label, which
 * goes in a last column of this name. Without it, they are written side by side. */
#define ENVRACK_DATA_LABEL "data.label"
/* The name of a FLAG column of that width. Where it is 0, the line is left out. */
#define ENVRACK_DATA_PRESENT "data.present"

#endif
