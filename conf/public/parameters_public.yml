public:
  download: true
